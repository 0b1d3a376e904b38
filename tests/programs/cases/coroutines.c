/* Eight makecontext coroutines on guarded stacks take turns allocating; each leaks once.
 * The stacks are then unmapped, so nothing remembered about them may be read again. */
#include "case.h"
#include <ucontext.h>

enum { COUNT = 8, TURNS = 50, SIZE = 65536 };
static ucontext_t scheduler, context[COUNT];
static int done;

FRAME void leak_in_coroutine(void)
{
	LEAK(1014);
}

FRAME void coroutine_body(int id)
{
	for (int turn = 0; turn < TURNS; turn++) {
		churn(5);
		if (turn == 10 + id)
			leak_in_coroutine();
		CHECK(swapcontext(&context[id], &scheduler) == 0);
	}
	done++;
}

FRAME void *create(int id)
{
	CHECK(getcontext(&context[id]) == 0);
	context[id].uc_stack = (stack_t){ .ss_sp = guarded_stack(SIZE), .ss_size = SIZE };
	context[id].uc_link = &scheduler;
	makecontext(&context[id], (void (*)(void))coroutine_body, 1, id);
	return context[id].uc_stack.ss_sp;
}

FRAME void resume(int id)
{
	CHECK(swapcontext(&scheduler, &context[id]) == 0);
}

int main(void)
{
	void *stack[COUNT];
	for (int id = 0; id < COUNT; id++)
		stack[id] = create(id);
	for (int i = 0; i < COUNT * (TURNS + 1); i++) {
		resume(i % COUNT);
		churn(1);
	}
	CHECK(done == COUNT);
	for (int id = 0; id < COUNT; id++)
		CHECK(munmap(stack[id], SIZE) == 0);
	churn(100);
	return ok();
}
