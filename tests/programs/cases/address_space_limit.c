/* Lowers RLIMIT_AS to 256 MiB and allocates until refused. At least half must be left
 * for the program, and recording must go on once memory is released. */
#include "case.h"
#include <sys/resource.h>

FRAME void leak_under_address_limit(void)
{
	LEAK(1029);
}

FRAME void fill_address_space(void)
{
	void *block[256];
	int mebibytes = 0;
	while (mebibytes < 256 && (block[mebibytes] = malloc(1 << 20)))
		mebibytes++;
	CHECK(mebibytes >= 128 && mebibytes < 256);
	while (mebibytes)
		free(block[--mebibytes]);
	churn(20000);
	leak_under_address_limit();
	NO_TAIL();
}

int main(void)
{
	struct rlimit limit = { 256 << 20, 256 << 20 };
	CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
	fill_address_space();
	return ok();
}
