/* longjmp abandons frames that allocated. A different caller then reaches the same
 * allocation site at the same depth, which fools a cached or shadow stack. */
#include "case.h"
#include <setjmp.h>

static jmp_buf target;

FRAME void leak_after_longjmp(int jump)
{
	void *p = malloc(1015);
	KEEP(p);
	CHECK(p);
	if (jump) {
		free(p);
		longjmp(target, 1);
	}
}

FRAME void nest(int depth, int jump)
{
	if (depth)
		nest(depth - 1, jump);
	else
		leak_after_longjmp(jump);
	NO_TAIL();
}

FRAME void abandoned_path(void)
{
	nest(6, 1);
	NO_TAIL();
}
FRAME void surviving_path(void)
{
	nest(6, 0);
	NO_TAIL();
}

int main(void)
{
	static volatile int jumps;
	if (setjmp(target))
		jumps++;
	if (jumps < 200)
		abandoned_path();
	surviving_path();
	CHECK(jumps == 200);
	return ok();
}
