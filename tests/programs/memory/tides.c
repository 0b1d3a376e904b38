/* Threads build heaps and tear them down, again and again, so that leaves of the shadow table are removed
 * while other threads and forked children need new ones. One thread sleeps, and one has ended. */
#include "cases/case.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 12, BLOCKS = 3000, SIZE = 3000, KEPT = 10 };

static pthread_barrier_t low_tide, the_end;

static FRAME void *passing(size_t size)
{
	void *block = malloc(size);

	NO_TAIL();
	return block;
}

static FRAME void *lasting(size_t size)
{
	void *block = malloc(size);

	NO_TAIL();
	return block;
}

static void fork_a_child(void)
{
	int status;
	pid_t child = fork();

	if (!child) {
		for (int i = 0; i < BLOCKS; i++)
			passing(SIZE);
		_exit(0);
	}
	CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void *ebb_and_flow(void *number)
{
	void *blocks[BLOCKS];

	for (size_t round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < BLOCKS; i++)
			blocks[i] = passing(SIZE + round * 100);
		for (size_t i = 0; i < KEPT; i++)
			lasting(SIZE);
		pthread_barrier_wait(&low_tide);
		for (size_t i = 0; i < BLOCKS; i++) {
			free(blocks[i]);
			free(passing(i * 7 % SIZE + 1));
		}
		if (!number && round % 4 == 0)
			fork_a_child();
	}
	return NULL;
}

static void *idle(void *waits)
{
	free(malloc(1));
	if (waits)
		pthread_barrier_wait(&the_end);
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS], sleeper, ended;

	pthread_barrier_init(&low_tide, NULL, THREADS);
	pthread_barrier_init(&the_end, NULL, 2);
	CHECK(pthread_create(&sleeper, NULL, idle, &the_end) == 0);
	for (size_t i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, ebb_and_flow, (void *)i) == 0);
	CHECK(pthread_create(&ended, NULL, idle, NULL) == 0 && pthread_join(ended, NULL) == 0);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_wait(&the_end);
	return pthread_join(sleeper, NULL);
}
