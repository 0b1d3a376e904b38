/* Allocates in the handler of a synchronously raised signal. The stack must continue
 * through the signal frame to the function that raised it. */
#include "case.h"

static volatile sig_atomic_t handled;

FRAME void leak_in_signal_handler(void)
{
	LEAK(1012);
}
FRAME void on_signal(int sig)
{
	churn(100);
	leak_in_signal_handler();
	handled = sig;
}
FRAME void raise_signal(void)
{
	raise(SIGUSR1);
	NO_TAIL();
}

int main(void)
{
	struct sigaction action = { .sa_handler = on_signal };
	CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
	raise_signal();
	CHECK(handled == SIGUSR1);
	return ok();
}
