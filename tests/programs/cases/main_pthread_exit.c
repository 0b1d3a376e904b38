/* The main thread leaves through pthread_exit and the process ends with its last thread.
 * A profiler thread would keep it alive, and /proc/self/maps and exe stop working. */
#include "case.h"

static pthread_t main_thread;

FRAME void leak_after_main_left(void)
{
	LEAK(1033);
}

FRAME void *last_thread(void *arg)
{
	CHECK(pthread_join(main_thread, NULL) == 0);
	usleep(20000);
	leak_after_main_left();
	ok();
	return arg;
}

int main(void)
{
	pthread_t t;
	main_thread = pthread_self();
	CHECK(pthread_create(&t, NULL, last_thread, NULL) == 0);
	pthread_exit(NULL);
}
