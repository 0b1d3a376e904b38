/* allocator.h: the allocator that the program would have used without heapline. The functions in hl_real work
 * from the first call, before anything is set up. */
#ifndef HL_BASE_ALLOCATOR_H
#define HL_BASE_ALLOCATOR_H

#include "common/sys/compiler.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_allocator_calls {
	void *(*malloc)(size_t size);
	void (*free)(void *block);
	void *(*calloc)(size_t count, size_t size);
	void *(*realloc)(void *block, size_t size);
	int (*posix_memalign)(void **block, size_t alignment, size_t size);
	void *(*aligned_alloc)(size_t alignment, size_t size);
	void *(*memalign)(size_t alignment, size_t size);
	void *(*valloc)(size_t size);
	void *(*pvalloc)(size_t size);
};

extern HL_HIDDEN struct hl_allocator_calls hl_real;

extern HL_HIDDEN struct hl_allocator {
	const struct link_map *object;
	size_t (*usable_size)(void *block);              /* NULL if it cannot tell a block's size */
	size_t (*size_for)(size_t requested, int flags); /* the size that a request gets; may be NULL */
	uintptr_t first_break;                           /* the program break before the first allocation */
	bool has_odd_heaps;                              /* glibc may have been told to use huge pages */
	bool is_sanitizer;
	bool is_glibc;    /* so hl_glibc_usable_size can be used */
	bool is_bypassed; /* the program's malloc is not heapline's */
	/* Where the allocator lacks one of these calls, glibc serves it, and usable_size must not be asked
	 * about that block. */
	bool has_posix_memalign, has_aligned_alloc, has_memalign, has_valloc, has_pvalloc;
} hl_allocator;

/* Fills in hl_real and hl_allocator. May be called again. */
void hl_allocator_find(void);

/* One of the allocator's functions was patched. hl_real then calls `original`, which spares it a second hook.
 */
void hl_allocator_bypass_patch(const void *function, void *original);

void hl_allocator_read_tunables(char *const *environment);

/* The code of built-in allocators, whose mappings are not the program's. One thread at a time may add a
 * range, or drop those within a binary that has just been loaded. Ranges that do not fit are left out. */
void hl_allocator_add_code(uintptr_t start, uintptr_t end);
void hl_allocator_drop_code(uintptr_t start, uintptr_t end);
bool hl_allocator_has_code(uintptr_t address);

/* glibc keeps a chunk's size and three flags in the word before the block. */
enum { HL_GLIBC_FLAGS = 7, HL_GLIBC_IS_MAPPED = 2, HL_GLIBC_IS_IN_ARENA = 4 };

/* Arenas other than the main one grow by heaps of this size and alignment. */
enum { HL_GLIBC_HEAP_SIZE = 64 << 20 };

HL_INLINE size_t hl_glibc_header(const void *block)
{
	return ((const size_t *)block)[-1];
}

/* The usable size of a block in an arena's heap. */
HL_INLINE size_t hl_glibc_heap_size(size_t header)
{
	return (header & ~(size_t)HL_GLIBC_FLAGS) - sizeof header;
}

/* The usable size of a block that glibc mapped by itself. A chunk starts two words before its block. Until
 * glibc 2.42 it ends with the mapping's last page, and so does the block. From 2.43 on it ends two words
 * earlier, and the block reaches one word past it, as in the heap. Where the chunk ends tells the two layouts
 * apart. */
HL_INLINE size_t hl_glibc_mapped_size(const void *block, size_t header)
{
	size_t size = hl_glibc_heap_size(header);
	bool ends_with_page = ((uintptr_t)block + header) & 2 * sizeof header;

	return ends_with_page ? size - sizeof header : size;
}

HL_INLINE size_t hl_glibc_usable_size(const void *block)
{
	size_t header = hl_glibc_header(block);

	if (HL_LIKELY(!(header & HL_GLIBC_IS_MAPPED)))
		return hl_glibc_heap_size(header);
	HL_KEEP_BRANCH();
	return hl_glibc_mapped_size(block, header);
}

HL_INLINE size_t hl_usable_size(void *block)
{
	return hl_allocator.is_glibc ? hl_glibc_usable_size(block) : hl_allocator.usable_size(block);
}

/* The usable size of a new block. Until its constructor has run, tcmalloc reports 0 for every block. */
HL_INLINE size_t hl_new_usable_size(void *block, size_t requested)
{
	size_t size = hl_usable_size(block);

	return HL_UNLIKELY(!size) && hl_allocator.size_for ? hl_allocator.size_for(requested, 0) : size;
}

#endif
