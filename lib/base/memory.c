#include "base/memory.h"

#include "common/sys.h"

#include <sys/mman.h>

enum { ARENA_STEP = 64 << 10, FIRST_ARRAY_SIZE = 16 << 10 };

struct hl_own_memory hl_own_memory;

void hl_memory_inherit(void)
{
	if (hl_lock_is_held(&hl_own_memory.lock))
		hl_own_memory = (struct hl_own_memory){ 0 };
}

/* Forget a range before it is unmapped: another thread may get its addresses at once. */
static void note(const void *memory, size_t size, bool is_own)
{
	struct hl_range range = { .start = (uintptr_t)memory, .end = (uintptr_t)memory + size };

	if (!hl_lock(&hl_own_memory.lock))
		return;
	hl_ranges_cut(&hl_own_memory.ranges, range, NULL);
	if (is_own)
		hl_ranges_add(&hl_own_memory.ranges, range);
	hl_unlock(&hl_own_memory.lock);
}

static void *map(size_t size, int flags)
{
	long address = HL_SYS(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
	                      MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (address < 0)
		return NULL;
	note((void *)address, size, true);
	return (void *)address;
}

void *hl_memory_map(size_t size)
{
	return map(size, MAP_NORESERVE);
}

void *hl_memory_map_filled(size_t size)
{
	return map(size, MAP_NORESERVE | MAP_POPULATE);
}

void hl_memory_unmap(void *memory, size_t size)
{
	note(memory, size, false);
	HL_SYS(SYS_munmap, memory, size);
}

void *hl_arena_take(struct hl_arena *arena, size_t size)
{
	size = HL_ROUND_UP(size, 64);
	if (size > ARENA_STEP / 4)
		return hl_memory_map(size);
	if (size > (size_t)(arena->end - arena->next)) {
		char *fresh = hl_memory_map(ARENA_STEP);
		if (!fresh)
			return NULL;
		*arena = (struct hl_arena){ fresh, fresh + ARENA_STEP };
	}
	arena->next += size;
	return arena->next - size;
}

static void *remap(void *memory, size_t size, size_t new_size)
{
	note(memory, size, false);
	long address = HL_SYS(SYS_mremap, memory, size, new_size, MREMAP_MAYMOVE);
	note(address < 0 ? memory : (void *)address, address < 0 ? size : new_size, true);
	return address < 0 ? NULL : (void *)address;
}

bool hl_array_grow(struct hl_array *array, size_t size)
{
	size_t grown = array->size ? array->size : FIRST_ARRAY_SIZE;

	while (grown < size)
		grown *= 2;
	void *items = array->items ? remap(array->items, array->size, grown) : hl_memory_map(grown);
	if (items)
		*array = (struct hl_array){ items, grown };
	return items;
}
