/* Two lines take 24 and 12 MiB from an allocator whose code lies far from theirs, as in a large program.
 * Compile it with -fno-builtin and -fno-toplevel-reorder. */
#include "cases/case.h"

#include <string.h>
#include <sys/mman.h>

STATIC_FRAME void *take(size_t size)
{
	static char *next;

	if (!next)
		next = mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	next += size;
	return memset(next - size, 0, size);
}

__asm__(".text\n.skip 1 << 19");

STATIC_FRAME void work(void)
{
	take(24 << 20);
	take(12 << 20);
}

int main(void)
{
	work();
}
