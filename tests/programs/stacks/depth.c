/* Uses known amounts of stack. The argument says how. */
#include "cases/case.h"

#include <alloca.h>
#include <sys/resource.h>
#include <ucontext.h>

enum { KIB = 1024, OTHER_STACK = 512 * KIB };

FRAME void grown(size_t size, int allocates)
{
	KEEP(alloca(size));
	if (allocates)
		LEAK(1001);
}

FRAME void fixed(int allocates)
{
	char variable[100 * KIB];

	KEEP(variable);
	if (allocates)
		grown(200 * KIB, 1);
	NO_TAIL();
}

FRAME void recurse(int depth)
{
	char variable[KIB];

	KEEP(variable);
	churn(1);
	if (depth)
		recurse(depth - 1);
	NO_TAIL();
}

FRAME void elsewhere(int unused)
{
	(void)unused;
	fixed(1);
	NO_TAIL();
}

static void use_other_stacks(void)
{
	static ucontext_t outside, inside;

	getcontext(&inside);
	inside.uc_stack = (stack_t){ .ss_sp = guarded_stack(OTHER_STACK), .ss_size = OTHER_STACK };
	inside.uc_link = &outside;
	makecontext(&inside, (void (*)(void))elsewhere, 1, 0);
	swapcontext(&outside, &inside);
	sigaltstack(&(stack_t){ .ss_sp = guarded_stack(OTHER_STACK), .ss_size = OTHER_STACK }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = elsewhere, .sa_flags = SA_ONSTACK }, NULL);
	raise(SIGUSR1);
	grown(20 * KIB, 1);
}

FRAME void *in_thread(void *size)
{
	grown((size_t)size, 1);
	return NULL;
}

static void run_threads(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1024 * KIB);
	pthread_setname_np(pthread_self(), "worker");
	for (size_t i = 1; i <= 300; i++)
		CHECK(!pthread_create(&thread, &attributes, in_thread, (void *)(i % 200 * KIB)) &&
		      !pthread_join(thread, NULL));
}

int main(int count, char **arguments)
{
	const char *how = arguments[count - 1];
	struct rlimit limit;

	churn(1);
	if (!strcmp(how, "frames") || !strcmp(how, "killed"))
		fixed(1);
	if (!strcmp(how, "killed"))
		raise(SIGKILL);
	if (!strcmp(how, "quiet"))
		fixed(0);
	if (!strcmp(how, "recursion"))
		recurse(3000);
	if (!strcmp(how, "elsewhere"))
		use_other_stacks();
	if (!strcmp(how, "threads"))
		run_threads();
	if (!strcmp(how, "raised")) {
		CHECK(!getrlimit(RLIMIT_STACK, &limit));
		limit.rlim_cur = 8192 * KIB;
		CHECK(!setrlimit(RLIMIT_STACK, &limit));
		grown(6000 * KIB, 1);
	}
	return ok();
}
