/* large_churn THREADS: each block is a large part of the heap, and all threads are busy at the peak. */
#include "hazard.h"

static void *work(void *seed)
{
	unsigned state = (unsigned)(uintptr_t)seed;
	void *blocks[4] = { 0 };

	for (int i = 0; i < 10000; i++) {
		void **slot = &blocks[rand_r(&state) % 4];
		free(*slot);
		*slot = malloc(1000 + (size_t)rand_r(&state) % 100000);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[64];
	long count = argc == 2 ? atol(argv[1]) : 0;

	CHECK(count <= 64);
	for (long i = 0; i < count; i++)
		CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
	for (long i = 0; i < count; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
	after_hazard();
	return ok();
}
