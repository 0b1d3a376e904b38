/* Timer signals land in the hooks of instrumented calls, and their handler makes such calls too. */
#include "cases/case.h"

#include <sys/time.h>

static volatile sig_atomic_t ticks;

FRAME void idle(int depth)
{
	if (depth)
		idle(depth - 1);
	NO_TAIL();
}

FRAME void on_tick(int number)
{
	idle(number % 4);
	ticks++;
}

FRAME void inner(void)
{
	void *block = malloc(1001);

	KEEP(block);
	free(block);
}

FRAME void outer(void)
{
	inner();
	NO_TAIL();
}

int main(void)
{
	signal(SIGALRM, on_tick);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	while (ticks < 3000)
		outer();
	signal(SIGALRM, SIG_IGN);
	return ok();
}
