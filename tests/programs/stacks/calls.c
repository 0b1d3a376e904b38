/* Leaks one block at the end of each kind of call chain. A block's size names its chain. */
#include "cases/case.h"

#include <alloca.h>
#include <setjmp.h>
#include <ucontext.h>

#define INLINED static inline __attribute__((always_inline))

static jmp_buf landing;
static volatile size_t room = 600;

FRAME void leak(size_t size)
{
	LEAK(size);
}

INLINED void inner_inlined(size_t size)
{
	LEAK(size);
	leak(size + 1);
}

INLINED void outer_inlined(size_t size)
{
	inner_inlined(size);
	NO_TAIL();
}

FRAME void with_inlined(void)
{
	outer_inlined(1010);
	leak(1012);
	NO_TAIL();
}

FRAME void through_strdup(void)
{
	static char text[1020];

	memset(text, 'x', sizeof text - 1);
	KEEP(text);
	KEEP(strdup(text));
}

FRAME int compare(const void *a, const void *b)
{
	leak(1030);
	return *(const int *)a - *(const int *)b;
}

FRAME void through_qsort(void)
{
	int pair[] = { 2, 1 };

	qsort(pair, 2, sizeof *pair, compare);
	leak(1031);
	NO_TAIL();
}

FRAME void many_arguments(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	leak((size_t)(a + b + c + d + e + f + g + h + i));
	NO_TAIL();
}

FRAME void with_grown_frame(void)
{
	many_arguments(1040, 0, 0, 0, 0, 0, 0, 0, 0);
	KEEP(alloca(room));
	LEAK(1041);
	leak(1042);
	NO_TAIL();
}

FRAME void jump_from(int depth)
{
	if (!depth)
		longjmp(landing, 1);
	jump_from(depth - 1);
	NO_TAIL();
}

FRAME void after_jump(size_t size)
{
	if (!setjmp(landing))
		jump_from(400);
	LEAK(size);
	for (volatile int i = 0; i < 1000; i++)
		if (!setjmp(landing))
			jump_from(i % 5);
	leak(size + 1);
	NO_TAIL();
}

FRAME void jump_and_return(void)
{
	if (!setjmp(landing))
		jump_from(3);
}

/* The frames that were left lie intact in what alloca takes. */
FRAME void alloca_after_jump(void)
{
	if (!setjmp(landing))
		jump_from(3);
	KEEP(alloca(room * 8));
	LEAK(1060);
	leak(1061);
	NO_TAIL();
}

FRAME void recurse(int depth, size_t size)
{
	if (depth)
		recurse(depth - 1, size);
	else
		LEAK(size);
	if (depth == 2995)
		leak(size + 1);
	NO_TAIL();
}

FRAME void *in_thread(void *size)
{
	leak((size_t)size);
	pthread_exit(NULL);
}

FRAME void on_signal(int number)
{
	leak(number == SIGUSR1 ? 1090 : 1091);
	NO_TAIL();
}

FRAME void with_signal(int number, size_t size)
{
	raise(number);
	leak(size);
	NO_TAIL();
}

static ucontext_t outside, inside;

FRAME void in_coroutine(int size)
{
	leak((size_t)size);
	swapcontext(&inside, &outside);
	leak((size_t)size + 1);
	NO_TAIL();
}

FRAME void in_other_coroutine(int size)
{
	in_coroutine(size);
	NO_TAIL();
}

FRAME void with_coroutine(void (*body)(int), char *stack, size_t stack_size, int size)
{
	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = stack_size };
	inside.uc_link = &outside;
	makecontext(&inside, (void (*)(void))body, 1, size);
	swapcontext(&outside, &inside);
	leak((size_t)size + 2);
	swapcontext(&outside, &inside);
	leak((size_t)size + 3);
	NO_TAIL();
}

FRAME void with_child(void)
{
	pid_t child = fork();

	if (child == 0) {
		leak(1120);
		_exit(0);
	}
	expect_exit(child, 0);
}

int main(void)
{
	enum { STACK = 64 << 10 };
	char own_stack[STACK];
	pthread_t thread;

	leak(1001);
	with_inlined();
	through_strdup();
	through_qsort();
	with_grown_frame();
	after_jump(1050);
	jump_and_return();
	leak(1052);
	alloca_after_jump();
	recurse(20, 1070);
	recurse(3000, 1071);
	for (size_t size = 1080; size < 1083; size++)
		CHECK(!pthread_create(&thread, NULL, in_thread, (void *)size) && !pthread_join(thread, NULL));
	signal(SIGUSR1, on_signal);
	with_signal(SIGUSR1, 1092);
	sigaltstack(&(stack_t){ .ss_sp = guarded_stack(STACK), .ss_size = STACK }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK }, NULL);
	with_signal(SIGUSR2, 1093);
	with_coroutine(in_coroutine, guarded_stack(STACK), STACK, 1100);
	with_coroutine(in_other_coroutine, own_stack, STACK, 1110);
	with_child();
	leak(1130);
	return ok();
}
