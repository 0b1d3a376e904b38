/* Workloads for scaling.py and sharing.py.
 *
 *   threads steady THREADS CALLS    each thread replaces blocks in a fixed set of slots
 *   threads below THREADS CALLS     the same, after it has freed what it held besides
 *   threads growing THREADS CALLS   each thread keeps all its blocks
 *   threads brief THREADS CALLS     as steady, but each thread ends before the next starts
 *
 * With -DIN_TURNS, the threads take turns after each allocation, and a further argument gives the MiB that
 * the process holds besides.
 */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef IN_TURNS
enum { SLOTS = 16, ARGUMENTS = 5 };
#else
enum { SLOTS = 256, ARGUMENTS = 4 };
#endif
enum { MAX_THREADS = 64 };

static long threads, calls;
static bool keeps_blocks;
static void *volatile ballast;
static pthread_barrier_t together;

#ifdef IN_TURNS
static volatile long turns;

/* heapline takes this for the kernel's. Its time passes as if each thread ran at full speed on its own core.
 */
int __vdso_clock_gettime(clockid_t clock, struct timespec *now);
int __vdso_clock_gettime(clockid_t clock, struct timespec *now)
{
	enum { NS_PER_CALL = 50 };

	(void)clock;
	*now = (struct timespec){ .tv_sec = 1, .tv_nsec = turns * NS_PER_CALL / (threads ? threads : 1) };
	return 0;
}

/* Tells sharing.py where heapline's code is. */
__attribute__((constructor)) static void print_mappings(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096];

	while (maps && fgets(line, sizeof line, maps))
		if (fputs(line, stdout) < 0 || fflush(stdout) != 0)
			abort();
}
#endif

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
#ifdef IN_TURNS
		turns++;
		sched_yield();
#endif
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
	threads = argc == ARGUMENTS ? atol(argv[2]) : 0;
	bool is_brief = threads && strcmp(argv[1], "brief") == 0;

	if (threads < 1 || (threads > MAX_THREADS && !is_brief)) {
		fputs("usage: threads steady|below|growing|brief THREADS CALLS [MIB]\n", stderr);
		return 2;
	}
	calls = atol(argv[3]);
	keeps_blocks = strcmp(argv[1], "growing") == 0;
	if (argc > 4 && atol(argv[4]))
		ballast = malloc((size_t)atol(argv[4]) << 20);
	if (strcmp(argv[1], "below") == 0)
		free(ballast);
	for (long i = 0; i < (is_brief ? threads : 1); i++)
		run_at_once(is_brief ? 1 : threads);
	return 0;
}
