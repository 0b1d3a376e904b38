/* One block that grows, fails to grow, shrinks and is freed by realloc. Sizes are usable sizes in glibc. */
#include "cases/case.h"

static void *block;
static volatile size_t too_much = SIZE_MAX / 2;

FRAME static void start(void)
{
	block = malloc(1000);
}

FRAME static void grow(void)
{
	block = realloc(block, 50008);
}

FRAME static void fail(void)
{
	void *results[] = { malloc(too_much), calloc(too_much, 4), reallocarray(block, too_much, 4) };

	KEEP(results);
	CHECK(!results[0] && !results[1] && !results[2]);
}

FRAME static void shrink(void)
{
	block = reallocarray(block, 25, 8);
}

int main(void)
{
	start();
	grow();
	fail();
	shrink();
	CHECK(!realloc(block, 0));
	return ok();
}
