/* Fills a heap of mimalloc's and destroys it, which frees its blocks with no call for each. */
#include "cases/case.h"

#include <mimalloc.h>

static FRAME void fill(mi_heap_t *heap)
{
	for (size_t i = 1; i <= 500; i++)
		CHECK(mi_heap_malloc(heap, i * 10) && mi_heap_malloc_aligned(heap, 1000 + i, 512));
}

static FRAME mi_heap_t *make_heap(void)
{
	mi_heap_t *heap = mi_heap_new();

	NO_TAIL();
	return heap;
}

int main(void)
{
	mi_heap_t *heap = make_heap();

	fill(heap);
	mi_heap_destroy(heap);
	mi_heap_delete(make_heap());
	return ok();
}
