/* Calls each allocating function twice, frees the first block and leaks the second.
 * Prints the caller's name and the usable sizes of both. */
#include "exact/print.h"

#include <malloc.h>

static void *volatile no_block; /* a plain NULL lets the compiler turn realloc into malloc */

#define CALLER(name, call) \
	FRAME static void *name(void) \
	{ \
		void *block = NULL; \
		call; \
		KEEP(block); \
		return block; \
	}

CALLER(with_malloc, block = malloc(101))
CALLER(with_malloc_of_nothing, block = malloc(0))
CALLER(with_large_malloc, block = malloc(3000000))
CALLER(with_calloc, block = calloc(7, 31))
CALLER(with_realloc, block = realloc(no_block, 303))
CALLER(with_reallocarray, block = reallocarray(no_block, 11, 37))
CALLER(with_posix_memalign, CHECK(posix_memalign(&block, 64, 505) == 0))
CALLER(with_aligned_alloc, block = aligned_alloc(128, 640))
CALLER(with_memalign, block = memalign(256, 707))
CALLER(with_valloc, block = valloc(808))
CALLER(with_pvalloc, block = pvalloc(8192))

static void call_twice(const char *name, void *(*allocate)(void))
{
	void *first = allocate(), *second = allocate();

	PRINT("%s %zu %zu\n", name, malloc_usable_size(first), malloc_usable_size(second));
	free(first);
}
#define CALL_TWICE(name) call_twice(#name, name)

int main(void)
{
	CALL_TWICE(with_malloc);
	CALL_TWICE(with_malloc_of_nothing);
	CALL_TWICE(with_large_malloc);
	CALL_TWICE(with_calloc);
	CALL_TWICE(with_realloc);
	CALL_TWICE(with_reallocarray);
	CALL_TWICE(with_posix_memalign);
	CALL_TWICE(with_aligned_alloc);
	CALL_TWICE(with_memalign);
	CALL_TWICE(with_valloc);
	CALL_TWICE(with_pvalloc);
	free(no_block);
	return 0;
}
