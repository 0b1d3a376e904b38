/* Coroutine stacks lie right below the thread's descriptor, with no guard page between. One of them is
 * unmapped before the other allocates again. This is done on the main thread, and on a thread with no guard.
 */
#include "hazard.h"

#include <ucontext.h>

enum { SIZE = 1 << 20 };

static void allocate(void)
{
	churn(1);
	NO_TAIL();
}

static void allocate_on(char *stack)
{
	ucontext_t caller, coroutine;

	CHECK(stack != MAP_FAILED && getcontext(&coroutine) == 0);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = SIZE };
	coroutine.uc_link = &caller;
	makecontext(&coroutine, allocate, 0);
	CHECK(swapcontext(&caller, &coroutine) == 0);
}

static void *take_turns(void *unused)
{
	char *lower = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	allocate_on(lower);
	allocate_on(lower + SIZE);
	CHECK(munmap(lower + SIZE, SIZE) == 0);
	allocate_on(lower);
	return unused;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	take_turns(NULL);
	CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setguardsize(&attributes, 0) == 0);
	CHECK(pthread_create(&thread, &attributes, take_turns, NULL) == 0 && pthread_join(thread, NULL) == 0);
	after_hazard();
	return ok();
}
