/* A library that can be unloaded, with an allocator of one block. */
#include <stddef.h>

static char block[10000];
static volatile int live;

void *small_malloc(size_t size)
{
	return size <= sizeof block && live++ == 0 ? block : NULL;
}

void small_free(void *freed)
{
	live -= freed == block;
}
