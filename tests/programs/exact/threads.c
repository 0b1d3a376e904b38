/* 64 threads climb to a peak that is known, because they meet there. Two lower hills surround it.
 *
 *   threads own        each frees its own blocks
 *   threads neighbour  each frees another thread's
 *   threads turns      they climb one after another, so the peak is that of the last one alone
 *
 * Prints the usable bytes that hold_small and hold_large had at the peak. */
#include "exact/print.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { THREADS = 64, BLOCKS = 2000, LOWER = BLOCKS * 9 / 10 };

static void *blocks[THREADS][BLOCKS];
static pthread_barrier_t meeting;
static atomic_size_t small_bytes, large_bytes;
static long shift;

#define HOLDER(name, size) \
	FRAME static void *name(long thread) \
	{ \
		void *block = malloc((size) + (size_t)thread * 8); \
		CHECK(block); \
		return block; \
	}
HOLDER(hold_small, 40)
HOLDER(hold_large, 900)
HOLDER(hold_before, 400)
HOLDER(hold_after, 400)

static void climb_hill(long thread, void *(*hold)(long))
{
	for (int i = 0; i < LOWER; i++)
		blocks[thread][i] = hold(thread);
}

static void climb_peak(long thread)
{
	size_t small = 0, large = 0;

	for (int i = 0; i < BLOCKS; i += 2) {
		small += malloc_usable_size(blocks[thread][i] = hold_small(thread));
		large += malloc_usable_size(blocks[thread][i + 1] = hold_large(thread));
	}
	small_bytes += small;
	large_bytes += large;
}

static void release(long thread, int count)
{
	for (int i = 0; i < count; i++)
		free(blocks[thread][i]);
}

static void meet_and_release(long thread, int count)
{
	pthread_barrier_wait(&meeting);
	release((thread + shift) % THREADS, count);
	pthread_barrier_wait(&meeting);
}

static void *climb_together(void *number)
{
	long thread = (long)number;

	climb_hill(thread, hold_before);
	meet_and_release(thread, LOWER);
	climb_peak(thread);
	meet_and_release(thread, BLOCKS);
	climb_hill(thread, hold_after);
	meet_and_release(thread, LOWER);
	return NULL;
}

static void *climb_in_turn(void *number)
{
	for (long turn = 0; turn < THREADS; turn++) {
		if (turn == (long)number) {
			small_bytes = large_bytes = 0;
			climb_peak(turn);
			release(turn, BLOCKS);
		}
		pthread_barrier_wait(&meeting);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	CHECK(argc == 2);
	bool in_turn = strcmp(argv[1], "turns") == 0;
	shift = strcmp(argv[1], "neighbour") == 0;
	pthread_barrier_init(&meeting, NULL, THREADS);
	for (long i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, in_turn ? climb_in_turn : climb_together,
		                     (void *)i) == 0);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	PRINT("%zu %zu\n", (size_t)small_bytes, (size_t)large_bytes);
	return 0;
}
