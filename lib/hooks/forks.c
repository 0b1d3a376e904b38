/* The ways to fork. Only fork itself runs the fork handlers; the others are "bare". From Linux 4.14 on, the
 * kernel wipes the page of base/mode.h in such a child, which then starts its own recording. Before that, the
 * child would go on writing to its parent's profile. */
#include "hooks/forks.h"

#include "base/sandbox/gate.h"
#include "base/symbols.h"
#include "control/children/child_names.h"
#include "control/children/children.h"
#include "control/confine.h"
#include "control/start.h"
#include "store/pool_file.h"

#include <sched.h>
#include <stdarg.h>
#include <unistd.h>

/* Older headers lack it. */
// NOLINTNEXTLINE(readability-redundant-declaration)
pid_t _Fork(void);

uint64_t hl_before_child(void)
{
	hl_start(); /* a forked child that has not allocated yet needs files to note its own children in */
	return hl_children_start_time();
}

static uint64_t before_any_fork(void)
{
	uint64_t start_unix_ns = hl_before_child();

	if (start_unix_ns)
		hl_child_names_share();
	return start_unix_ns;
}

HL_EXPORT pid_t fork(void)
{
	uint64_t start_unix_ns = before_any_fork();
	pid_t pid = HL_NEXT(fork)();

	hl_children_started(pid, start_unix_ns, NULL);
	return pid;
}

/* A child with a mount namespace of its own may cover the folder of its files. Worse, a file that it opened
 * there would keep it from unmounting that folder or making it read-only. So it uses its parent's pool. */
uint64_t hl_before_bare_fork(long flags)
{
	uint64_t start_unix_ns = before_any_fork();

	if (flags & CLONE_NEWNS)
		hl_confine_access(NULL);
	hl_gate_before_fork();
	hl_confine_before_fork();
	return start_unix_ns;
}

long hl_after_bare_fork(long result, long flags, uint64_t start_unix_ns)
{
	hl_children_started((int)result, start_unix_ns, NULL);
	if (result == 0 && hl_current.pid)
		hl_start_leave_parent();
	if (result == 0 && flags & CLONE_NEWNS)
		hl_pool_file_require();
	return result;
}

HL_EXPORT pid_t _Fork(void)
{
	HL_FIND_NEXT(_Fork);
	/* Before glibc 2.34, only a program that looks for the name comes here, and fork is its other
	 * choice. */
	if (!next)
		return fork();
	uint64_t start_unix_ns = hl_before_bare_fork(0);
	return (pid_t)hl_after_bare_fork(next(), 0, start_unix_ns);
}

struct task {
	int (*function)(void *);
	void *argument;
	int flags;
};

static int start_task(void *context)
{
	const struct task *task = context;

	hl_after_bare_fork(0, task->flags, 0);
	return task->function(task->argument);
}

HL_EXPORT int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
	HL_FIND_NEXT(clone);
	struct task task = { function, argument, flags };
	va_list rest;

	va_start(rest, argument);
	void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *),
	     *child_tid = va_arg(rest, void *);
	va_end(rest);
	if (!function || flags & (CLONE_VM | CLONE_SETTLS))
		return next(function, stack, flags, argument, parent_tid, tls, child_tid);
	uint64_t start_unix_ns = hl_before_bare_fork(flags);
	int pid = next(start_task, stack, flags, &task, parent_tid, tls, child_tid);
	return (int)hl_after_bare_fork(pid, flags, start_unix_ns);
}
