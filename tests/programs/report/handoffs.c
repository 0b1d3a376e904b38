/* Until it is killed, two threads free each other's blocks, from ever more stacks. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { SLOTS = 256, LEVELS = 12 };

static void *slots[SLOTS];
static volatile unsigned turns; /* keeps the two calls below apart */

__attribute__((noinline)) static void *allocate(unsigned path, int levels)
{
	void *block;

	if (!levels)
		return malloc(16 + path % 512);
	if (path & 1) {
		block = allocate(path / 2, levels - 1);
		turns++;
	} else {
		turns--;
		block = allocate(path / 2, levels - 1);
		__asm__ volatile("");
	}
	return block;
}

static void *hand_off(void *announce)
{
	for (unsigned turn = 0;; turn++) {
		free(__atomic_exchange_n(&slots[turn % SLOTS], allocate(turn / 1024, LEVELS),
		                         __ATOMIC_ACQ_REL));
		if (announce && turn == SLOTS) {
			puts("busy");
			fflush(stdout);
		}
	}
	return NULL;
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, hand_off, NULL);
	hand_off(&thread);
}
