/* search.h: finds the allocators in a binary's symbols, with their entries. Threads: one at a time. */
#ifndef HL_BUILTIN_SEARCH_H
#define HL_BUILTIN_SEARCH_H

#include "base/symtab.h"
#include "builtin/families.h"

enum { HL_MOST_FOUND = 6, HL_MOST_ENTRIES = 192, HL_MOST_SLOW_PATHS = 96, HL_MOST_SPANS = 6 };

/* Addresses are those in the file. */
struct hl_code_span {
	uintptr_t start, end;
};

struct hl_found_entry {
	struct hl_code_span code;
	struct hl_entry_kind kind;
	bool lacks_prefix; /* a build that renames the functions may leave some out */
};

struct hl_found_allocator {
	enum hl_family_id family;
	char prefix[48];
	bool is_cut;        /* it has more entries than fit */
	bool has_internals; /* beside its entries, some functions have the names of the family's own */
	size_t entry_count, slow_path_count, span_count;
	struct hl_found_entry entries[HL_MOST_ENTRIES]; /* one for each address */
	uintptr_t slow_paths[HL_MOST_SLOW_PATHS];
	struct hl_code_span spans[HL_MOST_SPANS]; /* roughly where its own functions are */
};

struct hl_found_allocators {
	size_t count;
	struct hl_found_allocator found[HL_MOST_FOUND];
};

/* `families` has a bit for each to look for, and `search` is all zero. Each allocator that is found has an
 * entry. One that cannot both allocate and free is kept only if no other was found. */
void hl_search_allocators(const struct hl_symtab *symtab, unsigned families,
                          struct hl_found_allocators *search);

void hl_search_remove(struct hl_found_allocators *search, size_t index);

/* Whether it has entries both to allocate and to free. */
bool hl_search_is_whole(const struct hl_found_allocator *allocator);

bool hl_search_has_entry_at(const struct hl_found_allocator *allocator, uintptr_t address);

/* Does nothing if the address has an entry already. */
void hl_search_add_entry(struct hl_found_allocator *allocator, struct hl_found_entry entry);

/* Whether the function is one of the allocator's own, by its name. */
bool hl_search_is_own(const struct hl_found_allocator *allocator, const char *name);

/* A compiler's copy of a function, or of a part of it, has a suffix after a dot. A version follows an @. */
static inline size_t hl_plain_length(const char *name)
{
	return __builtin_strcspn(name, ".@");
}

#endif
