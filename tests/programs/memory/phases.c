/* Holds one thing after another, and rests in between. It prints the time in the middle of each rest. */
#include "exact/print.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

enum { BLOCKS = 10, REST_US = 150000 };

static void *blocks[BLOCKS];

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void rest(double start)
{
	double before = now();

	usleep(REST_US);
	PRINT("%.3fs\n", (before + now()) / 2 - start);
}

/* Each is a size that glibc gives exactly. */
#define PHASE(name, size) \
	static FRAME void name(void) \
	{ \
		for (volatile int i = 0; i < BLOCKS; i++) \
			blocks[i] = malloc(size); \
	}
PHASE(load, 100008)
PHASE(solve, 120008)
PHASE(save, 70008)

static void *release(void *unused)
{
	for (int i = 0; i < BLOCKS; i++)
		free(blocks[i]);
	return unused;
}

static FRAME void *map_table(void)
{
	void *table = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	NO_TAIL();
	return table;
}

int main(void)
{
	double start = now();
	pthread_t thread;

	load();
	rest(start);
	release(NULL);
	solve();
	void *table = map_table();
	rest(start);
	munmap(table, 1 << 20);
	CHECK(pthread_create(&thread, NULL, release, NULL) == 0 && pthread_join(thread, NULL) == 0);
	save();
	rest(start);
	return 0;
}
