/* A process that has called exec always raises SIGCHLD at its end. So the helper is the child of a
 * go-between, which never calls exec. Both borrow the program's memory while the calling thread sleeps. */
#include "control/subprocess.h"

#include "base/descriptors.h"
#include "base/sandbox/seccomp.h"
#include "common/run/files.h"
#include "common/sys/strbuf.h"
#include "common/sys/sys.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_SIZE = 8 << 10 };

static HL_LARGE_BSS _Alignas(64) char go_between_stack[STACK_SIZE], helper_stack[STACK_SIZE];

/* The program's handlers must not run here, and an ignored SIGCHLD would lose the helper's status. */
static void drop_handlers(void)
{
	for (int number = 1; number <= 64; number++) {
		uintptr_t action[8] = { 0 },
			  usual[8] = { 0 }; /* the kernel's struct sigaction, handler first */

		HL_SYS(SYS_rt_sigaction, number, NULL, action, sizeof(uint64_t));
		if (action[0] != (uintptr_t)SIG_IGN || number == SIGCHLD)
			HL_SYS(SYS_rt_sigaction, number, usual, NULL, sizeof(uint64_t));
	}
}

/* Leaves /dev/null as stdin and stdout, and a pipe as stderr. Returns the pipe's other end. */
static int set_up_streams(void)
{
	int ends[2] = { 0 };

	hl_descriptors_close_all();
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		long result = HL_SYS(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR);
		if (result < 0)
			return (int)result;
	}
	long result = HL_SYS(SYS_pipe2, ends, O_CLOEXEC);
	if (result < 0)
		return (int)result;
	HL_SYS(SYS_dup3, ends[1], STDERR_FILENO, 0);
	hl_sys_close(ends[1]);
	return ends[0];
}

static int become_helper(void *argument)
{
	struct hl_subprocess *child = argument;

	/* Stopped by Ctrl-Z, the helper would keep the program from stopping or ending. */
	hl_sys_mask(SIG_SETMASK, HL_SIGNAL_BIT(SIGTSTP) | HL_SIGNAL_BIT(SIGTTIN) | HL_SIGNAL_BIT(SIGTTOU));
	child->error = (int)HL_SYS(SYS_execve, child->program, child->arguments, child->environment);
	return 127;
}

static void keep_last_line(struct hl_subprocess *child, int fd)
{
	struct hl_strbuf line = HL_TEXT(child->last_line);
	bool has_ended = false;
	char bytes[256];

	for (long count; (count = HL_SYS(SYS_read, fd, bytes, sizeof bytes)) > 0;) {
		for (long i = 0; i < count; i++) {
			if (has_ended)
				line = HL_TEXT(child->last_line);
			has_ended = bytes[i] == '\n';
			if ((unsigned char)bytes[i] >= ' ')
				hl_strbuf_add_bytes(&line, &bytes[i], 1);
		}
	}
}

/* Returns the child's pid, or a negative errno. */
static int start(int (*function)(void *), char stack[STACK_SIZE], int exit_signal,
                 struct hl_subprocess *child)
{
	int pid = clone(function, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | exit_signal, child);

	return pid < 0 ? -errno : pid;
}

static int go_between(void *argument)
{
	struct hl_subprocess *child = argument;

	drop_handlers();
	HL_SYS(SYS_umask, hl_files_umask());
	int messages = set_up_streams();
	int result = messages < 0 ? messages : (int)HL_SYS(SYS_chdir, child->folder);
	int pid = result < 0 ? result : start(become_helper, helper_stack, SIGCHLD, child);
	if (pid < 0) {
		child->error = pid;
		return 0;
	}
	hl_sys_close(STDERR_FILENO);
	keep_last_line(child, messages);
	HL_SYS(SYS_wait4, pid, &child->status, 0, NULL);
	return 0;
}

void hl_subprocess_run(struct hl_subprocess *child)
{
	int status = 0;

	child->error = child->status = 0;
	child->last_line[0] = '\0';
	bool is_allowed = HL_SECCOMP_ALLOWS(SYS_clone, CLONE_VM | CLONE_VFORK) &&
	                  hl_seccomp_may_allow(SYS_exit) && hl_seccomp_may_allow(SYS_wait4);
	int pid = is_allowed ? start(go_between, go_between_stack, 0, child) : -EPERM;
	if (pid < 0)
		child->error = pid;
	else if (HL_SYS(SYS_wait4, pid, &status, __WCLONE, NULL) == pid && status)
		child->status = status;
}
