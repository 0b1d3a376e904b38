/* Each of the five aligned allocation functions is called twice; one block of each is
 * freed. All must be aligned, usable and counted. */
#include "case.h"
#include <malloc.h>

FRAME void leak_aligned_blocks(int keep)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t align[5] = { 64, 256, 1024, page, page };
	void *p[5];
	CHECK(posix_memalign(&p[0], 64, 1024) == 0);
	p[1] = aligned_alloc(256, 1024);
	p[2] = memalign(1024, 1024);
	p[3] = valloc(1024);
	p[4] = pvalloc(1024);
	for (int i = 0; i < 5; i++) {
		CHECK(p[i] && (uintptr_t)p[i] % align[i] == 0);
		CHECK(malloc_usable_size(p[i]) >= (i == 4 ? page : 1024));
		memset(p[i], 1, 1024);
		if (!keep)
			free(p[i]);
	}
}

FRAME void try_aligned(void)
{
	leak_aligned_blocks(1);
	leak_aligned_blocks(0);
	NO_TAIL();
}

int main(void)
{
	try_aligned();
	return ok();
}
