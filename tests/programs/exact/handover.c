/* A block is temporary only if its own thread frees it before that thread allocates again. */
#include "cases/case.h"

static void *block;

FRAME static void freed_by_another_thread(void)
{
	block = malloc(100);
}

FRAME static void outlived_by_another_threads_block(void)
{
	block = malloc(100);
}

static pthread_barrier_t turn;

static void pass_turn(void)
{
	pthread_barrier_wait(&turn);
	pthread_barrier_wait(&turn);
}

static void *other_thread(void *unused)
{
	pthread_barrier_wait(&turn);
	free(block);
	pass_turn();
	LEAK(100);
	pthread_barrier_wait(&turn);
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_barrier_init(&turn, NULL, 2);
	CHECK(pthread_create(&thread, NULL, other_thread, NULL) == 0);
	freed_by_another_thread();
	pass_turn();
	outlived_by_another_threads_block();
	pass_turn();
	free(block);
	pthread_join(thread, NULL);
	return ok();
}
