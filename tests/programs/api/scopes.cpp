// Leaves a scope in every way, and allocates after each.
#include "api.h"

APART void leave_by_return(bool early)
{
	HEAPLINE_SCOPE("return");
	take(1000);
	if (early)
		return;
	take(8);
}

APART void leave_by_goto()
{
	{
		HEAPLINE_SCOPE("goto");
		if (take(2008))
			goto out;
		take(8);
	}
out:
	take(104);
}

APART void leave_by_exception()
{
	HEAPLINE_SCOPE("throw");
	HEAPLINE_SCOPE("inner");
	take(3000);
	throw 1;
}

int main(int argc, char **)
{
	HEAPLINE_SCOPE("main");
	leave_by_return(argc == 1);
	take(104);
	leave_by_goto();
	try {
		leave_by_exception();
	} catch (int) {
		take(104);
	}
}
