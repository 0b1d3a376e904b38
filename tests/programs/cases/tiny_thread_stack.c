/* A thread with a PTHREAD_STACK_MIN stack uses 2 KiB of it and then allocates. Big
 * unwinder buffers overflow it; big static TLS makes pthread_create fail. */
#include "case.h"

FRAME void leak_on_tiny_stack(void)
{
	LEAK(1009);
}

FRAME void *tiny_stack_thread(void *arg)
{
	char used[2048];
	memset(used, 1, sizeof used);
	churn(5000);
	leak_on_tiny_stack();
	KEEP(used);
	return arg;
}

int main(void)
{
	pthread_attr_t attr;
	pthread_t t;
	CHECK(pthread_attr_init(&attr) == 0);
	CHECK(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
	CHECK(pthread_create(&t, &attr, tiny_stack_thread, NULL) == 0);
	CHECK(pthread_join(t, NULL) == 0);
	return ok();
}
