/* With LIBRARY: its constructor runs before heapline's, and registers exit handlers that each free a block.
 * glibc allocates room for so many, and frees that as well. Without: a program whose threads go on allocating
 * while it exits. */
#include <pthread.h>
#include <stdlib.h>

#ifdef LIBRARY

static void release(int status, void *block)
{
	(void)status;
	free(block);
}

__attribute__((constructor)) static void register_handlers(void)
{
	for (int i = 0; i < 100; i++)
		on_exit(release, malloc(1000));
}

#else

static pthread_barrier_t started;

static void *churn(void *unused)
{
	pthread_barrier_wait(&started);
	for (;;)
		free(malloc(100));
	return unused;
}

int main(int count, char **words)
{
	int threads = count > 1 ? atoi(words[1]) : 0;
	pthread_t thread;

	pthread_barrier_init(&started, NULL, (unsigned)threads + 1);
	for (int i = 0; i < threads; i++)
		pthread_create(&thread, NULL, churn, NULL);
	pthread_barrier_wait(&started);
	return 0;
}

#endif
