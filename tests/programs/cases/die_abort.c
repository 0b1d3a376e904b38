/* Grows the heap by 1000 blocks, prints "dying" and aborts.
 * The process must still die of SIGABRT, and the blocks must be in the profile. */
#include "case.h"
#include <sys/resource.h>

FRAME void leak_before_abort(void)
{
	LEAK(16384);
}

FRAME void grow_heap(void)
{
	for (int i = 0; i < 1000; i++)
		leak_before_abort();
	NO_TAIL();
}

int main(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	grow_heap();
	CHECK(write(1, "dying\n", 6) == 6);
	abort();
	return 1;
}
