/* The calls that start a program in a child, signal a child, or reap one. glibc's forms call each other
 * directly, so each needs a hook. */
#include "control/children/children.h"
#include "base/tls.h"
#include "bind/imports.h"
#include "common/sys/sys.h"
#include "hooks/forks.h"
#include "unwind/object.h"

#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Before version 2.15, glibc handed a script without "#!" to the shell. It still does for binaries that were
 * linked then, but the loader binds those to heapline's one definition too. */
static void *spawn_for_caller(const char *name, void *today, const void *return_address)
{
	struct hl_object caller;
	const char *version = hl_object_find((uintptr_t)return_address, &caller)
	                              ? hl_imported_version(caller.map, name)
	                              : NULL;
	void *old = version && strcmp(version, "GLIBC_2.15") != 0
	                    ? hl_symbol_old_in(hl_symbol_next(name).object, name)
	                    : NULL;

	return old ? old : today;
}

#define DEFINE_SPAWN(name) \
	HL_EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions, \
	                   const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) \
	{ \
		__typeof__(&(name)) next = \
			spawn_for_caller(#name, HL_NEXT(name), __builtin_return_address(0)); \
		pid_t own_pid = 0, *child = pid ? pid : &own_pid; \
		uint64_t start_unix_ns = hl_before_child(); \
		int error = next(child, path, actions, attributes, argv, envp); \
		if (!error) \
			hl_children_started(*child, start_unix_ns, path); \
		return error; \
	}

DEFINE_SPAWN(posix_spawn)
DEFINE_SPAWN(posix_spawnp)

HL_EXPORT int system(const char *command)
{
	struct hl_shell shell = { .key = &shell };

	hl_children_shell_started(shell.key, hl_before_child(), command ? command : "");
	hl_children_before_shell_wait(&shell);
	int status = HL_NEXT(system)(command);
	/* Without a command, the result says whether there is a shell. */
	hl_children_shell_waited(&shell, command ? status : 0);
	return status;
}

HL_EXPORT FILE *popen(const char *command, const char *mode)
{
	uint64_t start_unix_ns = hl_before_child();
	FILE *stream = HL_NEXT(popen)(command, mode);

	if (stream)
		hl_children_shell_started(stream, start_unix_ns, command);
	return stream;
}

HL_EXPORT int pclose(FILE *stream)
{
	struct hl_shell shell = { .key = stream };

	hl_children_before_shell_wait(&shell);
	int status = HL_NEXT(pclose)(stream);
	hl_children_shell_waited(&shell, status);
	return status;
}

HL_EXPORT int kill(pid_t target, int number)
{
	if (hl_has_tls())
		hl_children_before_signal(target, number);
	return HL_NEXT(kill)(target, number);
}

HL_EXPORT int killpg(pid_t group, int number)
{
	if (hl_has_tls() && group >= 0)
		hl_children_before_signal(-group, number);
	return HL_NEXT(killpg)(group, number);
}

/* The program's own system call, as a cancellation point, with its result in errno. */
static long call_cancellably(long number, long a, long b, long c, long d, long e)
{
	HL_FIND_NEXT(syscall);
	int type;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type); // NOLINT(cert-pos47-c): around one call
	long result = next(number, a, b, c, d, e);
	pthread_setcanceltype(type, NULL);
	return result;
}

/* wait4 became a cancellation point in glibc 2.31, which also brought pthread_clockjoin_np. */
static bool is_wait4_cancellable(void)
{
	static int answer; /* 0 until it is known */

	if (!HL_LOAD(answer))
		HL_STORE(answer, hl_symbol_next("pthread_clockjoin_np").address ? 1 : -1);
	return HL_LOAD(answer) > 0;
}

/* Serves wait, waitpid and wait3 through wait4, the only form that gives the child's use of memory. glibc
 * makes the same system call for all. */
static pid_t wait_for(pid_t target, int *status, int options, struct rusage *usage, bool must_be_cancellable)
{
	HL_FIND_NEXT(wait4);
	struct rusage own_usage;
	int own_status = 0;

	if (!hl_has_tls())
		return next(target, status, options, usage);
	status = status ? status : &own_status;
	usage = usage ? usage : &own_usage;
	hl_children_before_wait();
	pid_t pid =
		must_be_cancellable && !is_wait4_cancellable()
			? (pid_t)call_cancellably(SYS_wait4, target, (long)status, options, (long)usage, 0)
			: next(target, status, options, usage);
	if (pid > 0)
		hl_children_waited(pid, *status, usage, true);
	return pid;
}

enum wait_call { WAIT, WAIT3, WAITID, WAITPID };

/* The hooks below make another call than the program's, which would bypass a library that hooks that name
 * too. Such a library gets the call, and the child counts among those that were reaped without a hook. */
static bool is_hooked_by_another(enum wait_call call)
{
	static const char names[][8] = { "wait", "wait3", "waitid", "waitpid" };
	static int answers[WAITPID + 1]; /* 0 until it is known */

	if (!HL_LOAD(answers[call])) {
		const struct link_map *next = hl_symbol_next(names[call]).object;
		bool is_glibc = next == hl_symbol_glibc() || strstr(next->l_name, "/libpthread");
		HL_STORE(answers[call], is_glibc ? -1 : 1);
	}
	return HL_LOAD(answers[call]) > 0;
}

HL_EXPORT pid_t wait4(pid_t target, int *status, int options, struct rusage *usage)
{
	return wait_for(target, status, options, usage, false);
}

HL_EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
	return is_hooked_by_another(WAIT3) ? HL_NEXT(wait3)(status, options, usage)
	                                   : wait_for(-1, status, options, usage, false);
}

HL_EXPORT pid_t waitpid(pid_t target, int *status, int options)
{
	return is_hooked_by_another(WAITPID) ? HL_NEXT(waitpid)(target, status, options)
	                                     : wait_for(target, status, options, NULL, true);
}

HL_EXPORT pid_t wait(int *status)
{
	return is_hooked_by_another(WAIT) ? HL_NEXT(wait)(status) : wait_for(-1, status, 0, NULL, true);
}

/* glibc's waitid has no way to pass on the system call's fifth argument. */
HL_EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
	struct rusage usage = { 0 };
	siginfo_t own_info;

	if (!hl_has_tls() || is_hooked_by_another(WAITID))
		return HL_NEXT(waitid)(type, id, info, options);
	info = info ? info : &own_info;
	hl_children_before_wait();
	int result = (int)call_cancellably(SYS_waitid, type, id, (long)info, options, (long)&usage);
	if (result == 0)
		hl_children_waited_for_info(info, options, &usage);
	return result;
}
