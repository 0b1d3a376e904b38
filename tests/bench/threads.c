/* Workloads for scaling.py and sharing.py.
 *
 *   threads steady THREADS CALLS    each thread replaces blocks in a fixed set of slots
 *   threads growing THREADS CALLS   each thread keeps all its blocks
 *   threads brief THREADS CALLS     as steady, but each thread ends before the next starts
 *
 * With a number of MiB as a further argument, the process holds that much besides, and the threads take
 * turns.
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 256, MAX_THREADS = 64 };

static long calls;
static bool keeps_blocks, takes_turns;
static void *volatile ballast;
static pthread_barrier_t together;

static void *work(void *seed)
{
	void *volatile slots[SLOTS] = { 0 };
	uint64_t random = (uintptr_t)seed;

	pthread_barrier_wait(&together);
	for (long i = 0; i < calls; i++) {
		random = random * 6364136223846793005U + 1442695040888963407U;
		if (!keeps_blocks)
			free(slots[(random >> 32) % SLOTS]);
		slots[(random >> 32) % SLOTS] = malloc(16 + (random >> 56));
		if (takes_turns)
			sched_yield();
	}
	pthread_barrier_wait(&together);
	for (int i = 0; i < SLOTS; i++)
		free(slots[i]);
	return NULL;
}

static void run_at_once(long count)
{
	pthread_t threads[MAX_THREADS];

	pthread_barrier_init(&together, NULL, (unsigned)count);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], NULL, work, (void *)i) != 0)
			abort();
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&together);
}

int main(int argc, char **argv)
{
	long threads = argc == 4 || argc == 5 ? atol(argv[2]) : 0;
	bool is_brief = threads && strcmp(argv[1], "brief") == 0;

	if (threads < 1 || (threads > MAX_THREADS && !is_brief)) {
		fputs("usage: threads steady|growing|brief THREADS CALLS [MIB]\n", stderr);
		return 2;
	}
	calls = atol(argv[3]);
	keeps_blocks = strcmp(argv[1], "growing") == 0;
	takes_turns = argc == 5;
	if (takes_turns && atol(argv[4]))
		ballast = malloc((size_t)atol(argv[4]) << 20);
	for (long i = 0; i < (is_brief ? threads : 1); i++)
		run_at_once(is_brief ? 1 : threads);
	return 0;
}
