/* An allocator to preload, which never hands out an address twice: in seconds its heap wanders as far as a
 * real one might in days. It fills one region after another, and unmaps a region once all its blocks are
 * freed. For programs with one thread. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { REGION = 1 << 20, HEADER = 16 };

static struct region {
	size_t size, used, blocks;
} * current;

static uintptr_t next_address = (uintptr_t)1 << 37;

static void leave(struct region *region)
{
	if (region && region != current && !region->blocks)
		munmap(region, region->size);
}

void *malloc(size_t size)
{
	size_t extent = HEADER + (size + 15) / 16 * 16;

	if (!current || current->used + extent > current->size) {
		size_t length = (extent / REGION + 2) * REGION;
		struct region *old = current,
			      *fresh = mmap((void *)next_address, length, PROT_READ | PROT_WRITE,
		                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (fresh == MAP_FAILED)
			return NULL;
		next_address += length;
		*fresh = (struct region){ .size = length, .used = 2 * (size_t)HEADER };
		current = fresh;
		leave(old);
	}
	uintptr_t *header = (uintptr_t *)((char *)current + current->used);
	header[0] = (uintptr_t)current;
	header[1] = extent - HEADER;
	current->used += extent;
	current->blocks++;
	return header + 2;
}

void free(void *block)
{
	struct region *region = block ? ((struct region **)block)[-2] : NULL;

	if (region && !--region->blocks)
		leave(region);
}

size_t malloc_usable_size(void *block)
{
	return block ? ((size_t *)block)[-1] : 0;
}

/* New addresses are zero. */
void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

void *realloc(void *block, size_t size)
{
	size_t old_size = malloc_usable_size(block);
	void *moved = malloc(size);

	if (moved && block) {
		memcpy(moved, block, old_size < size ? old_size : size);
		free(block);
	}
	return moved;
}
