/* hammer THREADS ROUNDS [api]: sends SIGUSR1 to threads that allocate, free one another's blocks and meet new
 * stacks. The program's handler makes its thread idle as soon as the interrupted call is over, and then the
 * main thread prints a line and waits for one. With "api", that handler calls heapline_dump. */
#include "cases/case.h"
#include "heapline.h"

#include <semaphore.h>

enum { MOST_THREADS = 8, SLOTS = 64 };

static void *slots[SLOTS];
static sem_t is_idle, may_go_on[MOST_THREADS];
static __thread volatile sig_atomic_t was_signalled;
static int calls_api;

static void on_signal(int number)
{
	if (calls_api)
		heapline_dump("from a handler");
	was_signalled = number;
}

/* The bits of `path` choose the stack. */
static FRAME void *allocate(unsigned path, size_t size) /* NOLINT(misc-no-recursion) */
{
	void *block;

	if (path < 2) {
		block = malloc(size);
	} else if (path & 1) {
		block = allocate(path / 2, size);
		__asm__ volatile("nop");
	} else {
		block = allocate(path / 2, size);
	}
	KEEP(block);
	return block;
}

static void *work(void *go_on)
{
	for (unsigned random = (unsigned)(uintptr_t)go_on;; random = random * 1664525 + 1013904223) {
		void *block = allocate(random >> 22, (random >> 8) % 512 ? (random >> 8) % 2000 : 200000);
		if (!was_signalled) {
			free(__atomic_exchange_n(&slots[(random >> 12) % SLOTS], block, __ATOMIC_ACQ_REL));
			block = NULL;
		}
		if (was_signalled) {
			was_signalled = 0;
			sem_post(&is_idle);
			while (sem_wait(go_on) != 0)
				continue;
			free(block);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	long count = strtol(argv[1], NULL, 10), rounds = strtol(argv[2], NULL, 10);
	pthread_t threads[MOST_THREADS];
	char byte;

	calls_api = argc > 3;
	signal(SIGUSR1, on_signal);
	sem_init(&is_idle, 0, 0);
	for (long i = 0; i < count; i++) {
		sem_init(&may_go_on[i], 0, 0);
		CHECK(pthread_create(&threads[i], NULL, work, &may_go_on[i]) == 0);
	}
	while (rounds--) {
		usleep(300);
		for (long i = 0; i < count; i++)
			pthread_kill(threads[i], SIGUSR1);
		for (long i = 0; i < count; i++)
			sem_wait(&is_idle);
		CHECK(write(1, "\n", 1) == 1 && read(0, &byte, 1) >= 0);
		for (long i = 0; i < count; i++)
			sem_post(&may_go_on[i]);
	}
	return 0;
}
