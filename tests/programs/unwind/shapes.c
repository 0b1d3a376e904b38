/* Allocates at the ends of random chains of frames of every shape, on two threads and in signal handlers.
 * Chains share prefixes and leave stale return addresses behind, which is what could fool a reused stack. */
#include "cases/case.h"

#include <alloca.h>

typedef void shape(uint64_t *state, int depth);
static shape *next_shape(uint64_t *state, int depth);

static uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return *state >> 33;
}

#define GO_ON() \
	for (uint64_t turns = 1 + (next_random(state) % 4 == 0); turns; turns--) \
	next_shape(state, depth)(state, depth - 1)

static FRAME void allocate(uint64_t *state, int depth)
{
	(void)depth;
	churn(1 + (int)(next_random(state) % 2));
	NO_TAIL();
}

static FRAME void plain(uint64_t *state, int depth)
{
	GO_ON();
}

static FRAME void with_locals(uint64_t *state, int depth)
{
	char locals[200];

	KEEP(locals);
	GO_ON();
}

/* The area is not written, so it keeps the frames of earlier chains. */
static FRAME void with_alloca(uint64_t *state, int depth)
{
	char *area = alloca(16 * (1 + next_random(state) % 12));

	KEEP(area);
	GO_ON();
}

static FRAME void realigned(uint64_t *state, int depth)
{
	_Alignas(64) char aligned[64];

	KEEP(aligned);
	GO_ON();
}

static FRAME void realigned_with_array(uint64_t *state, int depth)
{
	_Alignas(128) char aligned[128];
	char array[1 + next_random(state) % 200];

	KEEP(aligned);
	KEEP(array);
	GO_ON();
}

static FRAME void huge(uint64_t *state, int depth)
{
	char locals[600 << 10];

	KEEP(locals);
	plain(state, depth < 2 ? depth : 2);
	NO_TAIL();
}

static __thread uint64_t *handler_state;

static void on_signal(int number)
{
	(void)number;
	allocate(handler_state, 0);
	NO_TAIL();
}

static FRAME void through_signal(uint64_t *state, int depth)
{
	handler_state = state;
	if (next_random(state) % 16 == 0)
		raise(SIGUSR1);
	GO_ON();
}

static shape *next_shape(uint64_t *state, int depth)
{
	static shape *const shapes[] = { plain,     with_locals,          with_alloca,    with_alloca,
		                         realigned, realigned_with_array, through_signal, huge };

	return depth <= 0 ? allocate : shapes[next_random(state) % (depth > 2 ? 8 : 7)];
}

static FRAME void recurse(uint64_t *state, int depth)
{
	if (depth)
		recurse(state, depth - 1);
	allocate(state, 0);
	NO_TAIL();
}

static void *work(void *seed)
{
	uint64_t state = (uintptr_t)seed;

	for (int i = 0; i < 4000; i++)
		plain(&state, (int)(next_random(&state) % 12));
	recurse(&state, 300);
	return NULL;
}

int main(void)
{
	pthread_t thread;

	signal(SIGUSR1, on_signal);
	CHECK(pthread_create(&thread, NULL, work, (void *)2) == 0);
	work((void *)1);
	CHECK(pthread_join(thread, NULL) == 0);
	return ok();
}
