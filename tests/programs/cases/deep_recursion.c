/* Allocates at every level of a recursion 5000 deep and leaks at the bottom. A stack
 * that is cut short must keep its innermost frames. */
#include "case.h"

FRAME void leak_at_depth(void)
{
	LEAK(1022);
}
FRAME void recursion_floor(void)
{
	leak_at_depth();
	NO_TAIL();
}

FRAME int descend(int left)
{
	int depth = 0;
	void *p = malloc(32);
	KEEP(p);
	if (left)
		depth = descend(left - 1) + 1;
	else
		recursion_floor();
	free(p);
	return depth;
}

int main(void)
{
	CHECK(descend(5000) == 5000);
	return ok();
}
