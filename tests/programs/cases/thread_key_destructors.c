/* 3000 short-lived threads allocate and free in every round of key destructors, so also
 * after any per-thread profiler state is torn down. Three leak in the last round. */
#include "case.h"

struct state {
	int id, round;
};
static pthread_key_t key;
static int finished;

FRAME void leak_in_key_destructor(void)
{
	LEAK(1008);
}

FRAME void key_destructor(void *arg)
{
	struct state s = *(struct state *)arg;
	free(arg);
	if (++s.round < PTHREAD_DESTRUCTOR_ITERATIONS) {
		struct state *next = malloc(sizeof s);
		CHECK(next);
		*next = s;
		pthread_setspecific(key, next);
		return;
	}
	if (s.id % 1000 == 999)
		leak_in_key_destructor();
	__atomic_add_fetch(&finished, 1, __ATOMIC_RELAXED);
}

static void *worker(void *id)
{
	struct state *s = malloc(sizeof *s);
	CHECK(s);
	*s = (struct state){ (int)(intptr_t)id, 0 };
	pthread_setspecific(key, s);
	return NULL;
}

int main(void)
{
	pthread_attr_t attr;
	CHECK(pthread_attr_init(&attr) == 0 && pthread_attr_setstacksize(&attr, 256 << 10) == 0);
	CHECK(pthread_key_create(&key, key_destructor) == 0);
	for (intptr_t id = 0; id < 3000; id += 50) {
		pthread_t t[50];
		for (int i = 0; i < 50; i++)
			CHECK(pthread_create(&t[i], &attr, worker, (void *)(id + i)) == 0);
		for (int i = 0; i < 50; i++)
			CHECK(pthread_join(t[i], NULL) == 0);
	}
	CHECK(finished == 3000);
	return ok();
}
