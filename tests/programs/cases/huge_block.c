/* Leaks one untouched block of 4 GiB + 1 MiB, which a 32-bit size field shows as 1 MiB.
 * The kernel must be willing to overcommit that much. */
#include "case.h"

FRAME void leak_huge_block(void)
{
	LEAK(((size_t)4 << 30) + (1 << 20));
}
FRAME void reserve_huge(void)
{
	leak_huge_block();
	NO_TAIL();
}

int main(void)
{
	reserve_huge();
	return ok();
}
