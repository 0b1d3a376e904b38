/* Does what its arguments say, in turn. A child takes over the rest, and its parent waits for it and exits.
 *
 *   hold N      leaks N KiB                 drop       frees the last block that it held
 *   fork        goes on in a child          spawn      goes on in a new program, by posix_spawn
 *   exec        goes on in a new image      run PATH   execs PATH, and goes on if that fails
 *   daemon      goes on as a daemon         clearenv   empties the environment
 *   umask       takes nearly all access away   wait       says so, and waits for stdin
 *   log         sends stderr to the file "log"
 *   _exit, quick_exit, error, kill          ways to end; error closes stderr in an exit handler
 */
#include "cases/case.h"

#include <error.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>

static void *last;

static FRAME void hold(size_t size)
{
	last = malloc(size);
	CHECK(last);
}

static void close_stderr(void)
{
	fclose(stderr);
}

static void wait_and_exit(pid_t pid)
{
	CHECK(pid > 0 && waitpid(pid, NULL, 0) == pid);
	exit(0);
}

static void end_if_asked(const char *step)
{
	if (strcmp(step, "_exit") == 0)
		_exit(0);
	if (strcmp(step, "quick_exit") == 0)
		quick_exit(0);
	if (strcmp(step, "kill") == 0)
		raise(SIGKILL);
	if (strcmp(step, "error") == 0 && atexit(close_stderr) == 0)
		error(1, 0, "failed");
}

int main(int argc, char **argv)
{
	char self[PATH_MAX];
	pid_t pid;

	own_path(self, NULL);
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i];

		argv[i] = self; /* the rest is now a command line */
		end_if_asked(step);
		if (strcmp(step, "hold") == 0) {
			hold((size_t)atol(argv[++i]) << 10);
		} else if (strcmp(step, "drop") == 0) {
			free(last);
		} else if (strcmp(step, "fork") == 0) {
			pid = fork();
			if (pid)
				wait_and_exit(pid);
		} else if (strcmp(step, "spawn") == 0) {
			CHECK(posix_spawn(&pid, self, NULL, NULL, argv + i, environ) == 0);
			wait_and_exit(pid);
		} else if (strcmp(step, "exec") == 0) {
			CHECK(execv(self, argv + i) == 0);
		} else if (strcmp(step, "run") == 0) {
			i++;
			CHECK(execl(argv[i], argv[i], (char *)NULL) == -1 && errno == EACCES);
		} else if (strcmp(step, "daemon") == 0) {
			CHECK(daemon(0, 1) == 0);
		} else if (strcmp(step, "umask") == 0) {
			umask(0377);
		} else if (strcmp(step, "wait") == 0) {
			CHECK(write(1, "waiting\n", 8) == 8 && read(0, &pid, 1) >= 0);
		} else if (strcmp(step, "clearenv") == 0) {
			clearenv();
		} else {
			CHECK(strcmp(step, "log") == 0 &&
			      dup2(open("log", O_WRONLY | O_CREAT, 0600), 2) == 2);
		}
	}
	return 0;
}
