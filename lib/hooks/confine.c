#include "hooks/confine.h"

#include "base/clock.h"
#include "base/probe.h"
#include "base/symbols.h"
#include "base/tls.h"
#include "common/sys/sys.h"
#include "control/confine.h"
#include "control/finish.h"
#include "hooks/descriptors.h"
#include "hooks/forks.h"
#include "hooks/taps/taps.h"
#include "track/thread.h"

#include <grp.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Older headers lack these. */
#ifndef SYS_seccomp
#define SYS_seccomp (SYS_renameat2 + 1)
#endif
enum { SET_STRICT_MODE = 0, SET_FILTER = 1, FOR_ALL_THREADS = 1 << 0, WITH_LISTENER = 1 << 3 };

/* glibc has these, but no header for them. */
int capset(void *header, const void *data);
int pivot_root(const char *new_root, const char *old_root);

/* Shells and make set the ids that they already have, in each child. That needs no preparation. */
static void before_ids(long current_id_call, unsigned a, unsigned b, unsigned c)
{
	unsigned current = (unsigned)HL_SYS(current_id_call), unchanged = ~0U;

	if ((a != unchanged && a != current) || (b != unchanged && b != current) ||
	    (c != unchanged && c != current))
		hl_confine_access(NULL);
}

static void before_limit(int pid, int resource, const struct rlimit64 *limit)
{
	enum { FEW_DESCRIPTORS = 64, AMPLE_SIZE = 1 << 30 };

	if ((resource != RLIMIT_NOFILE && resource != RLIMIT_FSIZE) || (pid && pid != hl_sys_getpid()) ||
	    !hl_probe_readable((uintptr_t)limit, sizeof *limit))
		return;
	if (resource == RLIMIT_NOFILE && limit->rlim_cur <= FEW_DESCRIPTORS)
		hl_confine_access(NULL);
	else if (resource == RLIMIT_FSIZE && limit->rlim_cur < AMPLE_SIZE)
		hl_confine_file_size(limit->rlim_cur);
}

static void before_namespaces(long kinds)
{
	if (kinds & (CLONE_NEWNS | CLONE_NEWUSER))
		hl_confine_access(NULL);
}

#define DEFINE_HOOK(name, parameters, arguments, preparation) \
	HL_EXPORT int name parameters \
	{ \
		HL_FIND_NEXT(name); \
		if (hl_has_tls()) \
			(preparation); \
		return next arguments; \
	}

#define DEFINE_ID_HOOKS(id, type, current_id_call) \
	DEFINE_HOOK(set##id, (type a), (a), before_ids(current_id_call, a, a, a)) \
	DEFINE_HOOK(sete##id, (type a), (a), before_ids(current_id_call, a, a, a)) \
	DEFINE_HOOK(setfs##id, (type a), (a), before_ids(current_id_call, a, a, a)) \
	DEFINE_HOOK(setre##id, (type a, type b), (a, b), before_ids(current_id_call, a, b, b)) \
	DEFINE_HOOK(setres##id, (type a, type b, type c), (a, b, c), before_ids(current_id_call, a, b, c))

DEFINE_ID_HOOKS(uid, uid_t, SYS_geteuid)
DEFINE_ID_HOOKS(gid, gid_t, SYS_getegid)
DEFINE_HOOK(setgroups, (size_t count, const gid_t *groups), (count, groups), hl_confine_access(NULL))
DEFINE_HOOK(initgroups, (const char *user, gid_t group), (user, group), hl_confine_access(NULL))
DEFINE_HOOK(capset, (void *header, const void *data), (header, data), hl_confine_access(NULL))
DEFINE_HOOK(chroot, (const char *folder), (folder), hl_confine_access(folder))
DEFINE_HOOK(pivot_root, (const char *folder, const char *old), (folder, old), hl_confine_access(folder))
DEFINE_HOOK(unshare, (int kinds), (kinds), before_namespaces(kinds))
DEFINE_HOOK(setns, (int fd, int kinds), (fd, kinds), before_namespaces(kinds ? kinds : ~0))
DEFINE_HOOK(setrlimit, (__rlimit_resource_t resource, const struct rlimit *limit), (resource, limit),
            before_limit(0, resource, (const struct rlimit64 *)limit))
DEFINE_HOOK(setrlimit64, (__rlimit_resource_t resource, const struct rlimit64 *limit), (resource, limit),
            before_limit(0, resource, limit))
DEFINE_HOOK(prlimit,
            (pid_t pid, enum __rlimit_resource resource, const struct rlimit *limit, struct rlimit *old),
            (pid, resource, limit, old), before_limit(pid, resource, (const struct rlimit64 *)limit))
DEFINE_HOOK(prlimit64,
            (pid_t pid, enum __rlimit_resource resource, const struct rlimit64 *limit, struct rlimit64 *old),
            (pid, resource, limit, old), before_limit(pid, resource, limit))

static long pass_on(long number, const long a[6])
{
	return HL_NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

struct installation {
	long number, flags, result;
	const long *arguments;
};

static bool install(void *context)
{
	struct installation *call = context;

	call->result = pass_on(call->number, call->arguments);
	/* Without a listener, a positive result is a thread that could not take the filter. */
	return call->result == 0 || (call->result > 0 && call->flags & WITH_LISTENER);
}

/* libseccomp passes NULL to find out which flags the kernel has. Where an earlier filter forbids probing, any
 * other pointer is trusted. */
static bool is_readable(const void *address, size_t size)
{
	return address && (!hl_probe_is_possible() || hl_probe_readable((uintptr_t)address, size));
}

static long add_filter(long number, const long a[6], const struct sock_fprog *filter, long flags)
{
	struct installation call = { .number = number, .flags = flags, .arguments = a };

	if (!is_readable(filter, sizeof *filter) || !filter->len || filter->len > BPF_MAXINSNS ||
	    !is_readable(filter->filter, filter->len * sizeof *filter->filter))
		return pass_on(number, a);
	hl_confine_calls(filter, flags & FOR_ALL_THREADS, install, &call);
	return call.result;
}

/* Seccomp's strict mode is recorded as the filter that allows the same calls. */
static long enter_strict_mode(long number, const long a[6])
{
	static const struct sock_filter steps[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 1, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
	};
	const struct sock_fprog filter = { sizeof steps / sizeof *steps, (struct sock_filter *)steps };

	return add_filter(number, a, &filter, 0);
}

static long control_process(const long a[6])
{
	if ((int)a[0] == PR_SET_SECCOMP && (int)a[1] == SECCOMP_MODE_FILTER)
		return add_filter(SYS_prctl, a, (const struct sock_fprog *)a[2], 0);
	if ((int)a[0] == PR_SET_SECCOMP && (int)a[1] == SECCOMP_MODE_STRICT)
		return enter_strict_mode(SYS_prctl, a);
	if ((int)a[0] == PR_SET_TSC && (int)a[1] == PR_TSC_SIGSEGV)
		hl_clock_use_coarse();
	return pass_on(SYS_prctl, a);
}

static long fork_by(long number, const long a[6], long flags)
{
	uint64_t start_unix_ns = hl_before_bare_fork(flags);

	return hl_after_bare_fork(pass_on(number, a), flags, start_unix_ns);
}

static int close_range_by_syscall(unsigned first, unsigned last, int flags)
{
	return (int)pass_on(HL_SYS_CLOSE_RANGE, (const long[6]){ first, last, flags });
}

/* The caller may have passed an int, so the upper half of such an argument means nothing. */
long hl_confine_syscall(long number, const long a[6])
{
	switch (number) {
	case SYS_seccomp:
		if ((int)a[0] == SET_FILTER)
			return add_filter(number, a, (const struct sock_fprog *)a[2], (int)a[1]);
		if ((int)a[0] == SET_STRICT_MODE && !(int)a[1])
			return enter_strict_mode(number, a);
		break;
	case SYS_prctl:
		return control_process(a);
	case SYS_setuid:
	case SYS_setreuid:
	case SYS_setresuid:
	case SYS_setfsuid:
	case SYS_setgid:
	case SYS_setregid:
	case SYS_setresgid:
	case SYS_setfsgid:
	case SYS_setgroups:
	case SYS_capset:
	case SYS_setns:
	case HL_SYS_LANDLOCK_RESTRICT_SELF:
		hl_confine_access(NULL);
		break;
	case SYS_chroot:
	case SYS_pivot_root:
		hl_confine_access((const char *)a[0]);
		break;
	case SYS_unshare:
		before_namespaces(a[0]);
		break;
	case SYS_setrlimit:
		before_limit(0, (int)a[0], (const struct rlimit64 *)a[1]);
		break;
	case SYS_prlimit64:
		before_limit((int)a[0], (int)a[1], (const struct rlimit64 *)a[2]);
		break;
	case SYS_clone:
		if (!(a[0] & (CLONE_VM | CLONE_SETTLS)) && !a[1])
			return fork_by(number, a, a[0]);
		break;
#ifdef SYS_fork
	case SYS_fork:
		return fork_by(number, a, 0);
#endif
	case HL_SYS_CLOSE_RANGE:
		return hl_close_range(close_range_by_syscall, (unsigned)a[0], (unsigned)a[1], (int)a[2]);
	/* A program in strict mode must end this way, since glibc's exit makes calls that are forbidden. */
	case SYS_exit:
		if (hl_is_single_threaded() && HL_SYS(SYS_gettid) == hl_sys_getpid())
			hl_finish((int)a[0], false);
		break;
	case SYS_exit_group:
		hl_finish((int)a[0], false);
		break;
	default:
		break;
	}
	return pass_on(number, a);
}

HL_EXPORT long syscall(long number, ...)
{
	long arguments[6];
	va_list rest;

	va_start(rest, number);
	for (size_t i = 0; i < sizeof arguments / sizeof *arguments; i++)
		arguments[i] = va_arg(rest, long);
	va_end(rest);
	/* futex is the frequent one: Rust's locks come this way. */
	if (number == SYS_futex && hl_taps_are_on())
		hl_taps_pass(HL_HOOK_FRAME);
	if (number == SYS_futex || !hl_has_tls())
		return pass_on(number, arguments);
	return hl_confine_syscall(number, arguments);
}
