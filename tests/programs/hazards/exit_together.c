/* Four threads call exit, or with an argument _exit, at the same moment. */
#include "hazard.h"

enum { THREADS = 4 };

static pthread_barrier_t ready;

static void *leave(void *at_once)
{
	pthread_barrier_wait(&ready);
	if (at_once)
		_exit(0);
	exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	after_hazard();
	ok();
	pthread_barrier_init(&ready, NULL, THREADS);
	for (int i = 1; i < THREADS; i++)
		CHECK(pthread_create(&thread, NULL, leave, argc > 1 ? argv : NULL) == 0);
	leave(argc > 1 ? argv : NULL);
}
