/* Starts children with vfork, posix_spawn, system and popen. They share the parent's
 * memory until exec or _exit, and must not end or overwrite the parent's recording. */
#include "case.h"
#include <spawn.h>

FRAME void leak_after_spawning(void)
{
	LEAK(1003);
}

FRAME pid_t vfork_exec(char **args)
{
	pid_t pid = vfork();
	if (pid == 0) {
		execv(args[0], args);
		_exit(9);
	}
	return pid;
}

FRAME void spawn_all(void)
{
	char self[PATH_MAX], text[32] = "";
	char *good[] = { own_path(self, NULL), "child", NULL };
	char *missing[] = { "/dev/null/missing", NULL };
	pid_t pid;

	expect_exit(vfork_exec(good), 5);
	expect_exit(vfork_exec(missing), 9);
	CHECK(posix_spawn(&pid, self, NULL, NULL, good, environ) == 0);
	expect_exit(pid, 5);
	int status = system("exit 7");
	CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
	FILE *f = popen("echo piped", "r");
	CHECK(f && fread(text, 1, sizeof text - 1, f) == 6 && !strcmp(text, "piped\n"));
	CHECK(pclose(f) == 0);
	CHECK(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
	leak_after_spawning();
	NO_TAIL();
}

int main(int argc, char **argv)
{
	(void)argv;
	churn(100);
	if (argc > 1)
		return 5;
	spawn_all();
	return ok();
}
