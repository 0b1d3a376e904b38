/* Grows the heap by 1000 blocks, prints "dying" and sends itself SIGKILL.
 * As with an out-of-memory kill, no handler runs: only what is already stored counts. */
#include "case.h"
#include <sys/resource.h>

FRAME void leak_before_sigkill(void)
{
	LEAK(16384);
}

FRAME void grow_heap(void)
{
	for (int i = 0; i < 1000; i++)
		leak_before_sigkill();
	NO_TAIL();
}

int main(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	grow_heap();
	CHECK(write(1, "dying\n", 6) == 6);
	raise(SIGKILL);
	return 1;
}
