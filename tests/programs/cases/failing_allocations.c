/* Requests that must fail keep their usual results and record nothing. The one real
 * block survives failed resizes with its contents. */
#include "case.h"

#define FAILS(call) (errno = 0, (call) == NULL && errno == ENOMEM)

static volatile size_t huge = SIZE_MAX - 4096, half = SIZE_MAX / 2 + 2;

FRAME void leak_despite_failed_realloc(void)
{
	char *volatile block = malloc(1024);
	void *out = &out;
	CHECK(block);
	strcpy(block, "intact");
	CHECK(FAILS(malloc(huge)));
	CHECK(FAILS(calloc(half, 2))); /* the product wraps round to 2 */
	CHECK(FAILS(realloc(block, huge)));
	CHECK(FAILS(reallocarray(block, half, 2)));
	CHECK(posix_memalign(&out, 24, 100) == EINVAL && out == &out);
	CHECK(posix_memalign(&out, 64, huge) == ENOMEM && out == &out);
	CHECK(!strcmp(block, "intact"));
}

FRAME void try_failures(void)
{
	leak_despite_failed_realloc();
	NO_TAIL();
}

int main(void)
{
	try_failures();
	return ok();
}
