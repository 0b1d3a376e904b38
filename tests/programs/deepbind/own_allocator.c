/* A whole allocator that never reuses a block. It must not be handed one of glibc's. */
#include <stdlib.h>
#include <string.h>

enum { STEP = 64 << 10, MOST = 100 };

static _Alignas(4096) char blocks[MOST][STEP];
static int calls;

int own_allocator_calls(void)
{
	return calls;
}

static void *next_block(void)
{
	return blocks[calls++];
}

static void check(const void *block)
{
	if (block && (size_t)((const char *)block - blocks[0]) >= sizeof blocks)
		abort();
}

#define DEFINE(name, ...) \
	void *name(__VA_ARGS__) \
	{ \
		return next_block(); \
	}

DEFINE(malloc, size_t size)
DEFINE(calloc, size_t count, size_t size)
DEFINE(aligned_alloc, size_t alignment, size_t size)
DEFINE(memalign, size_t alignment, size_t size)
DEFINE(valloc, size_t size)
DEFINE(pvalloc, size_t size)

int posix_memalign(void **block, size_t alignment, size_t size)
{
	*block = next_block();
	return 0;
}

void *realloc(void *block, size_t size)
{
	check(block);
	return block ? memcpy(next_block(), block, size) : next_block();
}

void free(void *block)
{
	check(block);
}
