/* Three allocations and one free, which leave 500 requested bytes. */
#include "cases/case.h"

int main(void)
{
	KEEP(calloc(10, 20));
	KEEP(realloc(malloc(100), 300));
	return ok();
}
