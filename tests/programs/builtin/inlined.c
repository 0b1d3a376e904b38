/* Calls jemalloc's slow path itself, as a caller does into which the fast path was inlined. It fills 64 MiB,
 * frees the blocks through the entry, and keeps 16 MiB. Link it with the static library. */
#include "cases/case.h"

#include <jemalloc/jemalloc.h>
#include <string.h>

void *je_malloc_default(size_t size);

static FRAME void *fill(void)
{
	return memset(je_malloc_default(1 << 20), 1, 1 << 20);
}

int main(void)
{
	void *blocks[64];

	for (int i = 0; i < 64; i++)
		blocks[i] = fill();
	for (int i = 16; i < 64; i++)
		dallocx(blocks[i], 0);
	return ok();
}
