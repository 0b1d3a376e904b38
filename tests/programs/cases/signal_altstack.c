/* Allocates on a 64 KiB alternate signal stack. The walk starts outside the thread's
 * stack and must cross back into it. */
#include "case.h"

static volatile sig_atomic_t on_altstack;

FRAME void leak_on_altstack(void)
{
	LEAK(1013);
}

FRAME void on_signal(int sig)
{
	stack_t now;
	(void)sig;
	churn(100);
	leak_on_altstack();
	on_altstack = sigaltstack(NULL, &now) == 0 && (now.ss_flags & SS_ONSTACK);
}

FRAME void raise_onto_altstack(void)
{
	raise(SIGUSR1);
	NO_TAIL();
}

int main(void)
{
	stack_t stack = { .ss_sp = guarded_stack(65536), .ss_size = 65536 };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	churn(100);
	CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(SIGUSR1, &action, NULL) == 0);
	raise_onto_altstack();
	CHECK(on_altstack);
	return ok();
}
