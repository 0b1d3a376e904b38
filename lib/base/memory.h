/* memory.h: the library's own memory, zeroed, from mmap. Failure is NULL or false.
 * Threads: any. Signals: safe. */
#ifndef HL_BASE_MEMORY_H
#define HL_BASE_MEMORY_H

#include "base/compiler.h"
#include "base/lock.h"
#include "base/ranges.h"

/* Where all of it is, as far as that could be noted. */
extern HL_HIDDEN struct hl_own_memory {
	struct hl_lock lock;
	struct hl_ranges ranges;
} hl_own_memory;

/* The first thing in a forked child, where the lock's holder may be gone. */
void hl_memory_inherit(void);

void *hl_memory_map(size_t size);
/* For memory that will all be touched: one call is cheaper than a fault for each page. */
void *hl_memory_map_filled(size_t size);
void hl_memory_unmap(void *memory, size_t size);

/* Small pieces that are never given back, aligned to a cache line. The owner serialises its calls. */
struct hl_arena {
	char *next, *end;
};
void *hl_arena_take(struct hl_arena *arena, size_t size);

/* An array that moves as it grows. The owner serialises all use of it. */
struct hl_array {
	void *items;
	size_t size;
};
bool hl_array_grow(struct hl_array *array, size_t size);

static inline bool hl_array_fit(struct hl_array *array, size_t count, size_t item_size)
{
	return count * item_size <= array->size || hl_array_grow(array, count * item_size);
}

#endif
