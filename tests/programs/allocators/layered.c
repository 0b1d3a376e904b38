/* A small allocator that builds calloc and realloc on its exported malloc and free. With -DNO_SIZES it cannot
 * tell a block's size. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);

struct header {
	size_t size, junk;
};

void *malloc(size_t size)
{
	struct header *header = __libc_malloc(sizeof *header + size);

	*header = (struct header){ size, ~(size_t)0 };
	return header + 1;
}

void free(void *block)
{
	if (block)
		__libc_free((struct header *)block - 1);
}

void *calloc(size_t count, size_t size)
{
	return memset(malloc(count * size), 0, count * size);
}

void *realloc(void *block, size_t size)
{
	void *moved = malloc(size);
	size_t old_size = block ? ((struct header *)block)[-1].size : 0;

	if (block)
		memcpy(moved, block, old_size < size ? old_size : size);
	free(block);
	return moved;
}

#ifndef NO_SIZES
size_t malloc_usable_size(void *block)
{
	return ((struct header *)block)[-1].size;
}
#endif
