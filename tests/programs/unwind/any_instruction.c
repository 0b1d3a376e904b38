/* A timer interrupts leaf functions, prologues and epilogues, and the handler allocates. It is for processors
 * on which a program cannot single-step itself. The code that is interrupted takes no locks. */
#include "cases/case.h"

#include <alloca.h>
#include <sys/time.h>

static volatile sig_atomic_t interruptions;

static void on_timer(int number)
{
	(void)number;
	churn(1);
	interruptions++;
}

static FRAME int leaf(int value)
{
	return value * value;
}

static FRAME int with_alloca(int size)
{
	char *area = alloca((size_t)size);

	KEEP(area);
	return leaf(size) + 1;
}

static FRAME int with_locals(int size)
{
	char locals[100];

	KEEP(locals);
	return with_alloca(size) + leaf(size);
}

int main(void)
{
	const struct itimerval often = { { 0, 1000 }, { 0, 1000 } }, never = { 0 };

	signal(SIGALRM, on_timer);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int turn = 0; interruptions < 1000; turn++)
		with_locals(16 + turn % 64);
	setitimer(ITIMER_REAL, &never, NULL);
	return ok();
}
