/* busy FILE: three threads allocate from ever new stacks, and free each other's blocks, until the process is
 * killed. FILE holds each thread's count of finished calls, which outlives the kill. Blocks are all alike. */
#include "cases/case.h"

#include <fcntl.h>

enum { THREADS = 3, SLOTS = 1 << 14, SIZE = 1000 };

struct progress {
	volatile uint64_t allocs, frees;
};

static void *slots[SLOTS];

static FRAME void *worker_block(uint64_t path)
{
	void *block;

	if (path <= 1) {
		block = malloc(SIZE);
	} else if (path & 1) {
		block = worker_block(path >> 1);
		__asm__ volatile("nop");
	} else {
		block = worker_block(path >> 1);
	}
	NO_TAIL();
	return block;
}

static void *work(void *argument)
{
	struct progress *progress = argument;
	uint64_t state = (uintptr_t)argument;

	for (;;) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		void *block = worker_block(state >> 54);
		progress->allocs++;
		block = __atomic_exchange_n(&slots[(state >> 24) % SLOTS], block, __ATOMIC_ACQ_REL);
		free(block);
		progress->frees += block != NULL;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;
	pthread_t thread;

	CHECK(fd >= 0 && ftruncate(fd, THREADS * sizeof(struct progress)) == 0);
	struct progress *progress = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(progress != MAP_FAILED);
	ok();
	for (int i = 1; i < THREADS; i++)
		CHECK(pthread_create(&thread, NULL, work, &progress[i]) == 0);
	work(progress);
}
