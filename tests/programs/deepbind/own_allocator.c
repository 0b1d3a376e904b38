/* A whole allocator that never reuses a block. It must not be handed one of glibc's. */
#include <stdlib.h>
#include <string.h>

enum { PAGE = 4096, STEP = 64 << 10, MOST = 100 };

static _Alignas(PAGE) char blocks[MOST][STEP];
static int calls;

int own_allocator_calls(void)
{
	return calls;
}

static void *next_block(size_t alignment, size_t size)
{
	return alignment <= PAGE && size <= STEP && calls < MOST ? blocks[calls++] : NULL;
}

static void check(const void *block)
{
	if (block && (size_t)((const char *)block - blocks[0]) >= sizeof blocks)
		abort();
}

void *malloc(size_t size)
{
	return next_block(1, size);
}

void *calloc(size_t count, size_t size)
{
	return next_block(1, count * size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return next_block(alignment, size);
}

void *memalign(size_t alignment, size_t size)
{
	return next_block(alignment, size);
}

void *valloc(size_t size)
{
	return next_block(PAGE, size);
}

void *pvalloc(size_t size)
{
	return next_block(PAGE, size);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
	*block = next_block(alignment, size);
	return 0;
}

void *realloc(void *block, size_t size)
{
	check(block);
	return block ? memcpy(next_block(1, size), block, size) : next_block(1, size);
}

void free(void *block)
{
	check(block);
}
