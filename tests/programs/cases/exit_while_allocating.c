/* Calls exit while three threads keep allocating. Profiler state must stay usable until
 * the process is gone. */
#include "case.h"

FRAME void leak_before_busy_exit(void)
{
	LEAK(1034);
}
FRAME void prepare_exit(void)
{
	leak_before_busy_exit();
	NO_TAIL();
}

__attribute__((destructor)) static void linger(void)
{
	usleep(10000);
}

int main(void)
{
	static int never;
	for (int i = 0; i < 3; i++) {
		pthread_t t;
		CHECK(pthread_create(&t, NULL, churn_until, &never) == 0);
	}
	usleep(30000);
	prepare_exit();
	exit(ok());
}
