/* A forked child frees an inherited block, leaks, and leaves through _exit, so no exit
 * handler runs. The leak belongs to the child's profile only. */
#include "case.h"

FRAME void leak_in_fork_child(void)
{
	LEAK(1002);
}

FRAME void child_work(void *inherited)
{
	free(inherited);
	for (int i = 0; i < 3; i++)
		leak_in_fork_child();
	NO_TAIL();
}

int main(void)
{
	void *inherited = malloc(500);
	churn(100);
	pid_t pid = fork();
	if (pid == 0) {
		child_work(inherited);
		_exit(0);
	}
	expect_exit(pid, 0);
	free(inherited);
	return ok();
}
