/* parent START REAP COMMAND...: runs the command in a child, and prints the wait status that it got.
 * PARENT_MIB is how much the parent holds meanwhile. */
#include "cases/case.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define IS(word, name) (strcmp(word, name) == 0)

static volatile sig_atomic_t handled = -1;

static void reap_in_handler(int number)
{
	int status;

	(void)number;
	if (waitpid(-1, &status, WNOHANG) > 0)
		handled = status;
}

static pid_t start(const char *how, char **command)
{
	pid_t pid;

	if (IS(how, "spawn"))
		return posix_spawnp(&pid, *command, NULL, NULL, command, environ) == 0 ? pid : -1;
	if (IS(how, "vfork"))
		pid = vfork();
	else
		pid = IS(how, "syscall") ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
	if (pid == 0) {
		execvp(*command, command);
		_exit(127);
	}
	return pid;
}

static int reap(const char *how, pid_t pid)
{
	int status = -1;
	struct rusage usage = { 0 };
	siginfo_t info;

	errno = EDOM;
	if (IS(how, "wait")) {
		CHECK(wait(&status) == pid);
	} else if (IS(how, "waitpid")) {
		CHECK(waitpid(pid, &status, 0) == pid);
	} else if (IS(how, "wait3")) {
		CHECK(wait3(&status, 0, &usage) == pid && usage.ru_maxrss > 0);
	} else if (IS(how, "wait4")) {
		CHECK(wait4(pid, &status, 0, NULL) == pid);
	} else if (IS(how, "waitid")) {
		CHECK(waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT) == 0);
		CHECK(waitid(P_ALL, 0, &info, WEXITED) == 0 && info.si_pid == pid);
		status = info.si_code == CLD_EXITED ? info.si_status << 8 : info.si_status;
	} else if (IS(how, "never")) { /* it stays a zombie */
		CHECK(syscall(SYS_waitid, P_PID, pid, &info, WEXITED | WNOWAIT, NULL) == 0);
	} else if (IS(how, "none")) { /* there may be no child */
		return wait(NULL);
	} else if (IS(how, "syscall")) {
		CHECK(syscall(SYS_wait4, pid, &status, 0, NULL) == pid);
	} else if (IS(how, "ignored")) {
		CHECK(wait(NULL) == -1 && errno == ECHILD);
		return -1;
	} else {
		while (handled < 0)
			usleep(1000);
		return handled;
	}
	CHECK(errno == EDOM);
	return status;
}

int main(int count, char **words)
{
	const char *mebibytes = getenv("PARENT_MIB");
	size_t held = mebibytes ? (size_t)atoi(mebibytes) << 20 : 0;
	int status = -1;

	CHECK(count >= 4);
	/* Shared, so that it is resident and yet no part of any budget for the heap. */
	if (held)
		memset(mmap(NULL, held, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, held);
	if (IS(words[2], "handler") || IS(words[2], "ignored"))
		signal(SIGCHLD, IS(words[2], "handler") ? reap_in_handler : SIG_IGN);
	if (IS(words[1], "system") || IS(words[1], "popen")) {
		for (int i = 3; i < count; i++)
			status = IS(words[1], "system") ? system(words[i]) : pclose(popen(words[i], "r"));
	} else {
		status = reap(words[2], start(words[1], words + 3));
	}
	printf("%d\n", status);
	return 0;
}
