/* Corner cases of realloc and malloc. Five blocks stay live, 0 + 100 + 300 + 500000 + 50
 * bytes; realloc(p, 0) frees its block. */
#include "case.h"

FRAME void leak_realloc_edges(void)
{
	void *empty = malloc(0);
	void *from_null = realloc(NULL, 100);
	void *array = reallocarray(reallocarray(NULL, 10, 10), 30, 10);
	char *grown = malloc(16), *shrunk = malloc(4000);
	CHECK(empty && from_null && array && grown && shrunk);
	strcpy(grown, "grown");
	strcpy(shrunk, "shrunk");
	CHECK((grown = realloc(grown, 500000)) && !strcmp(grown, "grown"));
	CHECK((shrunk = realloc(shrunk, 50)) && !strcmp(shrunk, "shrunk"));
	void *dropped = malloc(777);
	CHECK(dropped && realloc(dropped, 0) == NULL);
}

FRAME void try_edges(void)
{
	leak_realloc_edges();
	NO_TAIL();
}

int main(void)
{
	try_edges();
	return ok();
}
