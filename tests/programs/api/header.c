/* Uses all of heapline.h, in the language that C89 and C++98 share. With -DLIBRARY it has no main. */
#include <heapline.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

int use_header(void);

static void *volatile kept;

int use_header(void)
{
	struct heapline_stats stats;
	char unwritten[16];
	HEAPLINE_SCOPE("outer");
	HEAPLINE_SCOPE("inner");

	errno = EDOM;
	heapline_tag_push("pushed");
	heapline_disable();
	heapline_enable();
	heapline_dump("label");
	heapline_pool_name(&stats, "pool");
	heapline_pool_alloc(&stats, unwritten, sizeof unwritten);
	heapline_pool_free(&stats, unwritten);
	heapline_pool_reset(&stats);
	if (errno != EDOM)
		abort();
	kept = malloc(1000);
	heapline_tag_pop();
	return printf("%d\n", heapline_get_stats(&stats)) < 0;
}

#ifndef LIBRARY
int main(void)
{
	return use_header();
}
#endif
