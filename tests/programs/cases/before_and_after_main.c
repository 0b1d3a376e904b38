/* A library allocates four blocks before main. An atexit handler, the program's
 * destructor and the library's destructor free one each; exactly one is left. */
#include "case.h"

void early_release(int i);

static void release_at_exit(void)
{
	early_release(0);
}
__attribute__((destructor)) static void release_in_destructor(void)
{
	early_release(1);
}

int main(void)
{
	CHECK(atexit(release_at_exit) == 0);
	return ok();
}
