/* "stages": load holds 80 MiB, and later solve holds 4 MiB in each step and once 40 MiB.
 * "steady": parse keeps taking and freeing 1 KiB, beside 32 MiB that stay.
 * SEED THREADS: chosen and other take and free blocks at random. It prints the most that chosen held. */
#include <heapline.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

enum { MIB = 1 << 20, SLOTS = 400, MOST_THREADS = 8 };

static void *volatile kept;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t held, most;

static OWN_FRAME void load(size_t size)
{
	kept = malloc(size);
}

static OWN_FRAME void solve(size_t size)
{
	kept = malloc(size);
}

static OWN_FRAME void parse(void)
{
	kept = malloc(1000);
}

static OWN_FRAME void chosen(void **slot, size_t size)
{
	pthread_mutex_lock(&lock);
	*slot = malloc(size);
	held += malloc_usable_size(*slot);
	most = held > most ? held : most;
	pthread_mutex_unlock(&lock);
}

static void release_chosen(void *block)
{
	pthread_mutex_lock(&lock);
	held -= malloc_usable_size(block);
	free(block);
	pthread_mutex_unlock(&lock);
}

static OWN_FRAME void other(void **slot, size_t size)
{
	*slot = malloc(size);
}

static void *churn(void *start)
{
	unsigned seed = (unsigned)(size_t)start;
	void *slots[2][SLOTS] = { 0 };

	for (int phase = 0; phase < 40; phase++) {
		int is_chosen = rand_r(&seed) % 2, fullness = rand_r(&seed) % 5, calls = rand_r(&seed) % 3000;
		size_t largest = (size_t)64 << rand_r(&seed) % 12;
		while (calls--) {
			void **slot = &slots[is_chosen][rand_r(&seed) % SLOTS];
			(is_chosen ? release_chosen : free)(*slot);
			*slot = NULL;
			if (rand_r(&seed) % 4 < fullness)
				(is_chosen ? chosen : other)(slot, 1 + (size_t)rand_r(&seed) % largest);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc == 3) {
		pthread_t threads[MOST_THREADS];
		size_t seed = strtoul(argv[1], NULL, 10) * MOST_THREADS, count = strtoul(argv[2], NULL, 10);
		for (size_t i = 1; i < count; i++)
			pthread_create(&threads[i], NULL, churn, (void *)(seed + i));
		churn((void *)seed);
		for (size_t i = 1; i < count; i++)
			pthread_join(threads[i], NULL);
		printf("%zu\n", most);
	} else if (strcmp(argv[1], "stages") == 0) {
		load((size_t)80 * MIB);
		free(kept);
		heapline_dump("loaded");
		for (int pause = 0; pause < 2;
		     pause++) { /* so that the timeline has a point between the two */
			usleep(20000);
			load(MIB / 8);
			free(kept);
		}
		usleep(20000);
		for (int step = 0; step < 60; step++) {
			solve((size_t)(step == 30 ? 40 : 4) * MIB);
			free(kept);
		}
	} else {
		load((size_t)32 * MIB);
		heapline_dump("loaded");
		for (int step = 0; step < 200000; step++) {
			parse();
			free(kept);
		}
	}
}
