/* A thread allocates with a cancellation pending. malloc and free are not cancellation
 * points, so it must reach pthread_testcancel; its cleanup handler then leaks. */
#include "case.h"

static pthread_barrier_t cancelled;
static volatile int reached_end;

FRAME void leak_in_cancel_cleanup(void)
{
	LEAK(1010);
}
FRAME void cancel_cleanup(void *arg)
{
	leak_in_cancel_cleanup();
	KEEP(arg);
}

static void *worker(void *arg)
{
	pthread_cleanup_push(cancel_cleanup, NULL);
	pthread_barrier_wait(&cancelled);
	churn(50000);
	reached_end = 1;
	pthread_testcancel();
	pthread_cleanup_pop(0);
	return arg;
}

int main(void)
{
	pthread_t t;
	void *result;
	CHECK(pthread_barrier_init(&cancelled, NULL, 2) == 0);
	CHECK(pthread_create(&t, NULL, worker, NULL) == 0);
	CHECK(pthread_cancel(t) == 0);
	pthread_barrier_wait(&cancelled);
	CHECK(pthread_join(t, &result) == 0 && result == PTHREAD_CANCELED);
	CHECK(reached_end);
	churn(100);
	return ok();
}
