#include "control/children/children.h"

#include "base/mode.h"
#include "base/program.h"
#include "common/sys/process.h"
#include "common/sys/sys.h"
#include "control/children/child_names.h"
#include "control/children/entries.h"
#include "store/chunks.h"
#include "store/destination.h"

#include <string.h>

static struct children {
	bool has_usage;
	struct rusage inherited; /* of the children that this process reaped before exec */
	uint64_t noted_faults;   /* page faults of the children reaped since, that have an entry */
} children;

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
	hl_entries_reset();
	if (hl_destination.kind >= HL_DESTINATION_NAMED)
		children.has_usage = hl_destination.is_forked || read_usage_of_all(&children.inherited);
}

uint64_t hl_children_start_time(void)
{
	return hl_entries_are_kept() ? hl_unix_time_ns() : 0;
}

/* A handler or another thread may have reaped the child already. */
static void note_start(int pid, uint64_t start_unix_ns, const char *path)
{
	struct hl_child_slot *slot = hl_entries_find(pid, start_unix_ns);

	/* Where SIGCHLD is ignored, an earlier child with this pid was never seen to end. */
	if (!slot || (slot->entry.start_unix_ns && hl_owns_memory()))
		slot = hl_entries_add(pid);
	if (!slot)
		return;
	if (!slot->entry.start_unix_ns)
		slot->entry.start_unix_ns = start_unix_ns;
	if (path)
		hl_child_name_set(slot->entry.name, path, strlen(path));
	hl_child_table_publish(slot);
}

void hl_children_started(int pid, uint64_t start_unix_ns, const char *path)
{
	struct hl_entries_access access;

	if (pid <= 0 || !hl_entries_enter(&access))
		return;
	note_start(pid, start_unix_ns, path);
	hl_entries_leave(&access);
}

void hl_children_before_exec(const char *path)
{
	struct hl_entries_access access;

	if (!hl_entries_are_kept() || hl_owns_memory()) {
		if (path)
			hl_child_names_tell(path);
	} else if (hl_entries_lock(&access)) {
		/* A child of vfork has descriptors and rights of its own, so only its parent writes the
		 * profile. */
		access.may_grow_profile = false;
		note_start(hl_sys_getpid(), hl_unix_time_ns(), path);
		hl_entries_leave(&access);
	}
}

void hl_children_before_wait(void)
{
	struct hl_entries_access access;

	if (hl_entries_are_kept() && hl_child_table_is_ahead() && hl_entries_enter(&access))
		hl_entries_leave(&access);
}

static void note_status(struct hl_child_slot *slot, int status)
{
	struct hl_child_entry *child = &slot->entry;
	bool is_by_parent = WIFSIGNALED(status) && slot->signals_sent & HL_SIGNAL_BIT(WTERMSIG(status));

	child->wait_status = (uint16_t)status;
	child->flags &= (uint8_t)~HL_CHILD_BY_PARENT;
	child->flags |= HL_CHILD_HAS_STATUS | (is_by_parent ? HL_CHILD_BY_PARENT : 0);
}

/* gVisor counts no page faults. Elsewhere a count of 0 is real, as for a child of vfork whose exec failed. */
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
void hl_children_waited(int pid, int status, const struct rusage *usage, bool is_reaped)
{
	struct hl_entries_access access;

	if (pid <= 0 || !(WIFEXITED(status) || WIFSIGNALED(status)) || !hl_entries_enter(&access))
		return;
	struct hl_child_slot *slot = hl_entries_find_or_add(pid);
	if (slot && is_reaped) {
		slot->entry.end_unix_ns = hl_unix_time_ns();
		children.noted_faults += faults_of(usage);
	}
	if (slot)
		note_end(slot, status, usage);
	hl_entries_leave(&access);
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
		hl_children_waited(info->si_pid, status_of(info), usage, !(options & WNOWAIT));
}

void hl_children_shell_started(const void *key, uint64_t start_unix_ns, const char *command)
{
	struct hl_entries_access access;

	if (!hl_entries_enter(&access))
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
	hl_entries_leave(&access);
}

void hl_children_before_shell_wait(struct hl_shell *shell)
{
	shell->has_usage = hl_entries_are_kept() && read_usage_of_all(&shell->before);
}

/* Takes a child's size from the growth in the usage of all children, and returns its page faults. Children
 * that other threads reap meanwhile only make it look larger. */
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
	struct hl_entries_access access;
	struct rusage now;

	if (!hl_entries_enter(&access))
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
	hl_entries_leave(&access);
}

static void note_unreaped(void)
{
	for (struct hl_child_slot *slot = NULL; (slot = hl_child_table_next(slot));) {
		struct rusage usage = { 0 };
		siginfo_t info;
		if (!slot->entry.pid || slot->entry.end_unix_ns)
			continue;
		if (hl_child_peek(slot->entry.pid, &info, &usage) && tells_of_end(&info))
			note_end(slot, status_of(&info), &usage);
		hl_child_names_take(slot->entry.pid, slot->entry.name);
		hl_child_table_publish(slot);
	}
}

/* Adds one entry for all children that were reaped without a hook. */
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
	struct hl_entries_access access;
	struct rusage now;

	if (!hl_entries_are_kept())
		return;
	bool has_others =
		children.has_usage && read_usage_of_all(&now) &&
		faults_of(&now) >= faults_of(&children.inherited) + children.noted_faults + LEAST_FAULTS;
	if ((!has_others && !hl_child_table_next(NULL)) || !hl_entries_lock(&access))
		return;
	note_unreaped();
	if (has_others)
		note_others(&now);
	access.may_grow_profile = true; /* there is no later chance */
	hl_entries_leave(&access);
}

bool hl_children_matter(void)
{
	/* More than is used by the tools that a wrapper script runs before its exec. */
	const uint64_t large_bytes = 4 << 20;

	for (const struct hl_child_slot *slot = NULL; (slot = hl_child_table_next(slot));) {
		const struct hl_child_entry *child = &slot->entry;
		if (!(child->flags & HL_CHILD_HAS_SIZE) || !WIFEXITED(child->wait_status) ||
		    hl_child_peak_rss(child, hl_trusted.vmhwm_bytes) >= large_bytes)
			return true;
	}
	return false;
}
