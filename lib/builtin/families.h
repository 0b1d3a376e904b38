/* families.h: the allocators that heapline knows, by the names of their functions.
 *
 * family: an allocator's source, such as jemalloc. A build of it may put any prefix before its names.
 * entry: a function by which a program gets or gives back a block. Threads: any. */
#ifndef HL_BUILTIN_FAMILIES_H
#define HL_BUILTIN_FAMILIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* tcmalloc is that of gperftools. Google's later one has other names. */
enum hl_family_id { HL_JEMALLOC, HL_MIMALLOC, HL_TCMALLOC, HL_GOOGLE_TCMALLOC, HL_TBB, HL_FAMILY_COUNT };

enum __attribute__((packed)) hl_entry_role {
	HL_NO_ENTRY,
	HL_ALLOCATES,
	HL_COPIES_STRING,
	HL_FREES,
	HL_FREES_IF_OWN,     /* it may be given another allocator's block */
	HL_RESIZES,          /* as realloc */
	HL_RESIZES_OR_FREES, /* the old block is gone even after a failure */
	HL_RESIZES_IN_PLACE, /* it returns the new usable size */
	HL_DESTROYS_HEAP,    /* mimalloc's: all blocks of a heap are gone */
	HL_KEEPS_BOOKS,      /* what it allocates and frees is the allocator's own */
	/* heapline calls these, and does not hook them. */
	HL_TELLS_SIZE,
	HL_TELLS_IF_OWN,
	HL_VISITS_BLOCKS,
};

enum { HL_NO_ARGUMENT = -1 };

/* What a function does, and which of its arguments is which. */
struct hl_entry_kind {
	enum hl_entry_role role;
	bool may_throw;
	bool is_vague; /* it may have an alignment that is not known, or return a size beside the block */
	int8_t block, size, count, alignment;
	int8_t flags;  /* jemalloc's, which include the alignment */
	int8_t result; /* where the new block is stored, as by posix_memalign. A resize finds the old one
	                  there */
};

extern const struct hl_family {
	const char *name;
	/* A symbol that ends with one of these shows the family, and what comes before is the prefix. */
	const char *markers[4];
	/* The rest are parts of names. A fast path that was inlined calls one of the slow paths. */
	const char *slow_paths[8];
	const char *internals[8]; /* its own functions, beside those that have the prefix */
} hl_families[HL_FAMILY_COUNT];

/* `name` is without the prefix, and has `length` bytes. */
struct hl_entry_kind hl_entry_kind_of(enum hl_family_id family, const char *name, size_t length);

/* For the names of C's and C++'s own allocation functions. */
struct hl_entry_kind hl_standard_kind_of(const char *name, size_t length);

/* Whether a part in the list, which ends with NULL, starts a word of the name. */
bool hl_name_has_any(const char *name, const char *const *parts);

/* The usable size of a block, where the allocator has no function that tells. It is exact for jemalloc. */
size_t hl_family_round(enum hl_family_id family, size_t requested, size_t alignment);

#endif
