/* A thread's first allocation happens inside pthread_getattr_np, under that thread's
 * lock. Asking the same function for stack bounds from the malloc hook deadlocks. */
#include "case.h"

FRAME void leak_after_getattr(void)
{
	LEAK(1011);
}

FRAME void *query_own_stack(void *arg)
{
	pthread_attr_t attr;
	CHECK(pthread_getattr_np(pthread_self(), &attr) == 0);
	pthread_attr_destroy(&attr);
	leak_after_getattr();
	NO_TAIL();
	return arg;
}

int main(void)
{
	pthread_t t;
	CHECK(pthread_create(&t, NULL, query_own_stack, NULL) == 0);
	CHECK(pthread_join(t, NULL) == 0);
	return ok();
}
