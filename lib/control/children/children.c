#include "control/children/children.h"

#include "base/program.h"
#include "base/settings.h"
#include "base/signals/actions.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"
#include "control/children/child_names.h"
#include "control/start.h"
#include "store/child_table.h"
#include "store/chunks.h"
#include "store/destination.h"

#include <string.h>
#include <sys/wait.h>

static struct children {
	struct hl_lock lock;
	bool has_usage;
	struct rusage inherited; /* the use of the children that earlier images of this process reaped */
	uint64_t noted_faults;   /* of the children that were reaped since, and have an entry */
} children;

struct visit {
	int saved_errno;
	uint64_t signal_mask;
	bool may_grow_profile;
};

static bool is_watching(void)
{
	return HL_ACQUIRE(hl_current.mode) > HL_MODE_OFF && hl_destination.kind >= HL_DESTINATION_NAMED;
}

/* SIGCHLD's handler often waits, so it must not come in between. The caller leaves only after true. */
static bool lock(struct visit *visit)
{
	visit->saved_errno = errno;
	visit->may_grow_profile = !hl_locks_are_in_use();
	visit->signal_mask = hl_signals_block();
	if (hl_lock(&children.lock))
		return true;
	hl_note_flag(HL_FLAG_CHILDREN_LOST);
	hl_signals_restore(visit->signal_mask);
	errno = visit->saved_errno;
	return false;
}

static bool enter(struct visit *visit)
{
	return is_watching() && hl_owns_memory() && lock(visit);
}

/* The storage lock is taken first, because its holder may be in a handler of SIGCHLD that needs the table. */
static void add_to_profile(void)
{
	if (!hl_child_table_is_ahead() || !hl_lock(&hl_storage_lock))
		return;
	if (hl_lock(&children.lock)) {
		hl_child_table_catch_up();
		hl_unlock(&children.lock);
	}
	hl_unlock(&hl_storage_lock);
}

static void leave(const struct visit *visit)
{
	hl_unlock(&children.lock);
	if (visit->may_grow_profile)
		add_to_profile();
	hl_signals_restore(visit->signal_mask);
	errno = visit->saved_errno;
}

static bool read_usage_of_all(struct rusage *usage)
{
	*usage = (struct rusage){ 0 };
	return HL_SYS(SYS_getrusage, RUSAGE_CHILDREN, usage) == 0;
}

static uint64_t faults_of(const struct rusage *usage)
{
	return (uint64_t)usage->ru_minflt + (uint64_t)usage->ru_majflt;
}

void hl_children_reset(void)
{
	children = (struct children){ 0 };
	hl_child_table_reset();
	if (hl_destination.kind >= HL_DESTINATION_NAMED)
		children.has_usage = hl_destination.is_forked || read_usage_of_all(&children.inherited);
}

static bool has_ended(const struct hl_child_slot *slot)
{
	return slot->entry.end_unix_ns;
}

/* The entry of the child with that pid, unless it had ended by `unix_ns`: pids are used again. */
static struct hl_child_slot *find(int pid, uint64_t unix_ns)
{
	struct hl_child_slot *slot = NULL;

	while ((slot = hl_child_table_next(slot)))
		if (slot->entry.pid == pid && slot->entry.kind == HL_CHILD_BY_PID &&
		    (!has_ended(slot) || slot->entry.end_unix_ns >= unix_ns))
			break;
	return slot;
}

static struct hl_child_slot *add(int pid)
{
	struct hl_child_slot *slot = hl_child_table_add(HL_CHILD_BY_PID);

	if (slot)
		slot->entry.pid = pid;
	return slot;
}

/* A child that has no entry was made by a call without a hook, or before exec, or has lost its entry. */
static struct hl_child_slot *find_running_or_add(int pid)
{
	struct hl_child_slot *slot = find(pid, UINT64_MAX);

	if (slot)
		return slot;
	hl_child_table_unfold_one();
	return add(pid);
}

uint64_t hl_children_before_fork(void)
{
	int saved_errno = errno;

	hl_start(); /* a forked child that has not allocated yet needs a place for its own children */
	errno = saved_errno;
	return is_watching() ? hl_unix_time_ns() : 0;
}

/* A handler or another thread may have reaped the child already. */
static struct hl_child_slot *note_start(int pid, uint64_t start_unix_ns, const char *path)
{
	struct hl_child_slot *slot = find(pid, start_unix_ns);

	/* Where SIGCHLD is ignored, an earlier child with this pid was never seen to end. */
	if (!slot || (slot->entry.start_unix_ns && hl_owns_memory()))
		slot = add(pid);
	if (slot && !slot->entry.start_unix_ns)
		slot->entry.start_unix_ns = start_unix_ns;
	if (slot && path)
		hl_child_name_set(slot->entry.name, path, strlen(path));
	return slot;
}

void hl_children_started(int pid, uint64_t start_unix_ns, const char *path)
{
	struct visit visit;

	if (pid <= 0 || !enter(&visit))
		return;
	struct hl_child_slot *slot = note_start(pid, start_unix_ns, path);
	if (slot)
		hl_child_table_publish(slot);
	leave(&visit);
}

void hl_children_before_exec(const char *path)
{
	struct visit visit;

	if (!is_watching() || hl_owns_memory()) {
		if (path)
			hl_child_names_tell(path);
	} else if (lock(&visit)) {
		/* A child of vfork has descriptors and rights of its own, so it leaves the file to its
		 * parent. */
		visit.may_grow_profile = false;
		struct hl_child_slot *slot = note_start(hl_sys_getpid(), hl_unix_time_ns(), path);
		if (slot)
			hl_child_table_publish(slot);
		leave(&visit);
	}
}

/* Looks at a child and leaves it as it is. False if it is no child. If it still runs, si_pid is 0. */
static bool peek(int pid, siginfo_t *info, struct rusage *usage)
{
	info->si_pid = 0;
	return HL_SYS(SYS_waitid, P_PID, pid, info, WEXITED | WNOHANG | WNOWAIT, usage) == 0;
}

/* A signal to one that is already dead is not what ended it. */
static bool is_living_child(int pid)
{
	siginfo_t info;

	return peek(pid, &info, NULL) && !info.si_pid;
}

static bool asks_to_end(int number)
{
	return number == SIGTERM || number == SIGKILL;
}

/* A pool ends its workers itself, also where a fork server has started them. */
static bool may_end_descendant(int pid, int number)
{
	struct hl_process_status status;

	return asks_to_end(number) && hl_child_table_next(NULL) && hl_process_status(pid, &status) &&
	       status.alive;
}

static void note_signal_to_descendant(int pid, int number)
{
	struct hl_child_slot *slot = hl_child_table_add(HL_CHILD_SIGNAL);

	if (!slot)
		return;
	slot->entry.pid = pid;
	slot->entry.wait_status = (uint16_t)number;
	slot->entry.end_unix_ns = hl_unix_time_ns();
	hl_child_table_publish(slot);
}

static void note_signal(struct hl_child_slot *slot, int number)
{
	if (!slot)
		return;
	slot->signals_sent |= HL_SIGNAL_BIT(number);
	if (asks_to_end(number))
		slot->entry.flags |= HL_CHILD_BY_PARENT;
	hl_child_table_publish(slot);
}

static void note_signal_to_group(int target, int number)
{
	long group = target ? -(long)target : HL_SYS(SYS_getpgid, 0);

	for (struct hl_child_slot *slot = NULL; (slot = hl_child_table_next(slot));) {
		int pid = slot->entry.pid;
		if (!pid || has_ended(slot) || (target != -1 && HL_SYS(SYS_getpgid, pid) != group))
			continue;
		slot->entry.flags |= asks_to_end(number) ? HL_CHILD_GROUP_SIGNALLED : 0;
		if (is_living_child(pid))
			note_signal(slot, number);
	}
}

void hl_children_before_signal(int target, int number)
{
	struct visit visit;

	if (number < 1 || number >= NSIG || !is_watching())
		return;
	bool is_child = target > 0 && is_living_child(target);
	if ((target > 0 && !is_child && !may_end_descendant(target, number)) || !enter(&visit))
		return;
	if (is_child)
		note_signal(find_running_or_add(target), number);
	else if (target > 0)
		note_signal_to_descendant(target, number);
	else
		note_signal_to_group(target, number);
	leave(&visit);
}

void hl_children_before_wait(void)
{
	struct visit visit;

	if (is_watching() && hl_child_table_is_ahead() && enter(&visit))
		leave(&visit);
}

static void note_status(struct hl_child_slot *slot, int status)
{
	struct hl_child_entry *child = &slot->entry;
	bool is_by_parent = WIFSIGNALED(status) && slot->signals_sent & HL_SIGNAL_BIT(WTERMSIG(status));

	child->wait_status = (uint16_t)status;
	child->flags &= (uint8_t)~HL_CHILD_BY_PARENT;
	child->flags |= HL_CHILD_HAS_STATUS | (is_by_parent ? HL_CHILD_BY_PARENT : 0);
}

/* gVisor does not. Elsewhere a count of 0 is real, as for a child of vfork whose exec failed. */
static bool kernel_counts_faults(void)
{
	struct rusage own = { 0 };

	return HL_SYS(SYS_getrusage, RUSAGE_SELF, &own) == 0 && faults_of(&own);
}

static void note_size(struct hl_child_entry *child, long max_rss_kib, uint64_t faults)
{
	child->max_rss_bytes = (uint64_t)max_rss_kib * 1024;
	child->faulted_bytes =
		faults || kernel_counts_faults() ? faults * hl_program.page_size : child->max_rss_bytes;
	child->flags |= HL_CHILD_HAS_SIZE;
}

static void note_end(struct hl_child_slot *slot, int status, const struct rusage *usage)
{
	note_status(slot, status);
	note_size(&slot->entry, usage->ru_maxrss, faults_of(usage));
	hl_child_names_take(slot->entry.pid, slot->entry.name);
	hl_child_table_publish(slot);
}

/* Until a child is reaped it keeps its pid, and its entry stays open for the wait that reaps it. */
static void note_wait(int pid, int status, const struct rusage *usage, bool is_reaped)
{
	struct visit visit;

	if (pid <= 0 || !(WIFEXITED(status) || WIFSIGNALED(status)) || !enter(&visit))
		return;
	struct hl_child_slot *slot = find_running_or_add(pid);
	if (slot && is_reaped) {
		slot->entry.end_unix_ns = hl_unix_time_ns();
		children.noted_faults += faults_of(usage);
	}
	if (slot)
		note_end(slot, status, usage);
	leave(&visit);
}

void hl_children_waited(int pid, int status, const struct rusage *usage)
{
	note_wait(pid, status, usage, true);
}

static int status_of(const siginfo_t *info)
{
	return info->si_code == CLD_EXITED ? W_EXITCODE(info->si_status, 0) : info->si_status;
}

static bool tells_of_end(const siginfo_t *info)
{
	return info->si_pid > 0 &&
	       (info->si_code == CLD_EXITED || info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED);
}

void hl_children_waited_for_info(const siginfo_t *info, int options, const struct rusage *usage)
{
	if (tells_of_end(info))
		note_wait(info->si_pid, status_of(info), usage, !(options & WNOWAIT));
}

void hl_children_shell_started(const void *key, uint64_t start_unix_ns, const char *command)
{
	struct visit visit;

	if (!enter(&visit))
		return;
	struct hl_child_slot *slot = hl_child_table_add(HL_CHILD_SHELL);
	if (slot) {
		/* Only a plain first word is taken: an assignment or an argument may hold a secret. */
		size_t length = strcspn(command, " \t\n;&|<>()=$`'\"\\");
		slot->stream = key;
		slot->entry.start_unix_ns = start_unix_ns;
		if (length && command[length] != '=')
			hl_child_name_set(slot->entry.name, command, length);
		hl_child_table_publish(slot);
	}
	leave(&visit);
}

void hl_children_before_shell_wait(struct hl_shell *shell)
{
	shell->has_usage = is_watching() && read_usage_of_all(&shell->before);
}

/* Children that other threads reap meanwhile only make it look larger. */
static uint64_t note_size_since(struct hl_child_entry *child, const struct rusage *before,
                                const struct rusage *now, uint64_t other_faults)
{
	uint64_t faults = faults_of(now) - faults_of(before) - other_faults;

	note_size(child, now->ru_maxrss, faults);
	if (now->ru_maxrss == before->ru_maxrss || other_faults)
		child->flags |= HL_CHILD_RSS_IS_SHARED;
	return faults;
}

void hl_children_shell_waited(const struct hl_shell *shell, int status)
{
	struct hl_child_slot *slot = NULL;
	struct visit visit;
	struct rusage now;

	if (!enter(&visit))
		return;
	while ((slot = hl_child_table_next(slot)) && slot->stream != shell->key)
		continue;
	if (slot) {
		slot->stream = NULL;
		slot->entry.end_unix_ns = hl_unix_time_ns();
		if (status != -1)
			note_status(slot, status);
		if (status != -1 && shell->has_usage && read_usage_of_all(&now))
			children.noted_faults += note_size_since(&slot->entry, &shell->before, &now, 0);
		hl_child_table_publish(slot);
	}
	leave(&visit);
}

static void note_unreaped(void)
{
	for (struct hl_child_slot *slot = NULL; (slot = hl_child_table_next(slot));) {
		struct rusage usage = { 0 };
		siginfo_t info;
		if (!slot->entry.pid || has_ended(slot))
			continue;
		if (peek(slot->entry.pid, &info, &usage) && tells_of_end(&info))
			note_end(slot, status_of(&info), &usage);
		hl_child_names_take(slot->entry.pid, slot->entry.name);
		hl_child_table_publish(slot);
	}
}

static void note_others(const struct rusage *now)
{
	struct hl_child_slot *slot = hl_child_table_add(HL_CHILD_OTHERS);

	if (!slot)
		return;
	slot->entry.start_unix_ns = hl_trusted.start_unix_ns;
	slot->entry.end_unix_ns = hl_unix_time_ns();
	children.noted_faults +=
		note_size_since(&slot->entry, &children.inherited, now, children.noted_faults);
	hl_child_table_publish(slot);
}

void hl_children_finish(void)
{
	/* A posix_spawn that fails reaps its child itself, which has touched a few pages. */
	enum { LEAST_FAULTS = 32 };
	struct visit visit;
	struct rusage now;

	if (!is_watching())
		return;
	bool has_others =
		children.has_usage && read_usage_of_all(&now) &&
		faults_of(&now) >= faults_of(&children.inherited) + children.noted_faults + LEAST_FAULTS;
	if ((!has_others && !hl_child_table_next(NULL)) || !lock(&visit))
		return;
	note_unreaped();
	if (has_others)
		note_others(&now);
	visit.may_grow_profile = true; /* there is no later chance */
	leave(&visit);
}

bool hl_children_matter(void)
{
	/* More than the tools take that a wrapper script runs before its exec. */
	const uint64_t large_bytes = 4 << 20;

	for (const struct hl_child_slot *slot = NULL; (slot = hl_child_table_next(slot));) {
		const struct hl_child_entry *child = &slot->entry;
		if (!(child->flags & HL_CHILD_HAS_SIZE) || !WIFEXITED(child->wait_status) ||
		    hl_child_peak_rss(child, hl_trusted.vmhwm_bytes) >= large_bytes)
			return true;
	}
	return false;
}
