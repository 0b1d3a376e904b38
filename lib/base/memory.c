#include "base/memory.h"

#include "base/compiler.h"
#include "common/sys.h"

#include <sys/mman.h>

enum { ARENA_STEP = 64 << 10, FIRST_ARRAY_SIZE = 16 << 10 };

static void *map(size_t size, int flags)
{
	long address = HL_SYS(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
	                      MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	return address < 0 ? NULL : (void *)address;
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

bool hl_array_grow(struct hl_array *array, size_t size)
{
	size_t grown = array->size ? array->size : FIRST_ARRAY_SIZE;

	while (grown < size)
		grown *= 2;
	long address = array->items ? HL_SYS(SYS_mremap, array->items, array->size, grown, MREMAP_MAYMOVE)
	                            : (long)hl_memory_map(grown);
	if (address <= 0)
		return false;
	*array = (struct hl_array){ (void *)address, grown };
	return true;
}
