/* memory.h: the library's own memory, zeroed, from mmap. Failure is NULL or false.
 * Threads: any. Signals: safe. */
#ifndef HL_BASE_MEMORY_H
#define HL_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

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
