/* A fixed series of calls. Each size is 16n + 8, which is also its usable size in glibc.
 * 66 allocations and 62 frees; the peak is 53,056 bytes, and 3,200 are left. */
#include "cases/case.h"

static void *held[10];

FRAME static void leak_early(void)
{
	LEAK(1000);
}

FRAME static void make_temporary(void)
{
	void *block = malloc(56);
	KEEP(block);
	free(block);
	NO_TAIL();
}

FRAME static void hold(int slot)
{
	held[slot] = malloc(5000);
}

FRAME static void reach_peak(void)
{
	for (volatile int i = 0; i < 10; i++)
		hold(i);
	for (volatile int i = 0; i < 50; i++)
		make_temporary();
	for (int i = 0; i < 10; i++)
		free(held[i]);
	NO_TAIL();
}

/* Only the second block is freed before another allocation. */
FRAME static void overlap(void)
{
	for (volatile int i = 0; i < 2; i++)
		held[i] = malloc(2008);
	free(held[0]);
	free(held[1]);
	NO_TAIL();
}

FRAME static void leak_late(void)
{
	LEAK(200);
}

int main(void)
{
	for (volatile int i = 0; i < 3; i++)
		leak_early();
	reach_peak();
	overlap();
	leak_late();
	return ok();
}
