/* Forks while other threads are inside malloc. A lock inherited in the held state
 * hangs the child; its alarm turns that into a failure. */
#include "case.h"

FRAME void leak_after_forks(void)
{
	LEAK(1001);
}

FRAME void fork_rounds(void)
{
	for (int i = 0; i < 60; i++) {
		pid_t pid = fork();
		if (pid == 0) {
			alarm(5);
			churn(100);
			_exit(0);
		}
		expect_exit(pid, 0);
	}
	leak_after_forks();
	NO_TAIL();
}

int main(void)
{
	static int stop;
	pthread_t t[2];
	for (int i = 0; i < 2; i++)
		CHECK(pthread_create(&t[i], NULL, churn_until, &stop) == 0);
	fork_rounds();
	set_flag(&stop);
	for (int i = 0; i < 2; i++)
		CHECK(pthread_join(t[i], NULL) == 0);
	return ok();
}
