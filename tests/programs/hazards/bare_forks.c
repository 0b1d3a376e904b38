/* Makes children in the ways that run no fork handlers. Each leaks as well, and must do so in its own
 * profile. */
#include "hazard.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/syscall.h>

static int child(void *inherited)
{
	free(inherited);
	after_hazard();
	_exit(0);
}

static void continue_as(pid_t pid, void *inherited)
{
	if (pid == 0)
		child(inherited);
	expect_exit(pid, 0);
}

int main(void)
{
	enum { STACK = 1 << 18 };
	void *inherited = malloc(500);
	pid_t (*fork_without_handlers)(void) = (pid_t(*)(void))dlsym(RTLD_DEFAULT, "_Fork");

	if (fork_without_handlers)
		continue_as(fork_without_handlers(), inherited);
	else
		continue_as((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), inherited);
	continue_as((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), inherited);
	expect_exit(clone(child, guarded_stack(STACK) + STACK, SIGCHLD, inherited), 0);
	free(inherited);
	after_hazard();
	return ok();
}
