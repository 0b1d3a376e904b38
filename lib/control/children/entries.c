#include "control/children/entries.h"

#include "base/mode.h"
#include "base/signals/actions.h"
#include "store/chunks.h"
#include "store/destination.h"

static struct hl_lock lock;

void hl_entries_reset(void)
{
	lock = (struct hl_lock){ 0 };
	hl_child_table_reset();
}

bool hl_entries_are_kept(void)
{
	return HL_ACQUIRE(hl_current.mode) > HL_MODE_OFF && hl_destination.kind >= HL_DESTINATION_NAMED;
}

bool hl_entries_lock(struct hl_entries_access *access)
{
	access->saved_errno = errno;
	access->may_grow_profile = !hl_locks_are_in_use();
	access->signal_mask = hl_signals_block();
	if (hl_lock(&lock))
		return true;
	hl_note_flag(HL_FLAG_CHILDREN_LOST);
	hl_signals_restore(access->signal_mask);
	errno = access->saved_errno;
	return false;
}

bool hl_entries_enter(struct hl_entries_access *access)
{
	return hl_entries_are_kept() && hl_owns_memory() && hl_entries_lock(access);
}

/* The storage lock is taken first, because its holder may be in a handler of SIGCHLD that needs the table. */
static void add_to_profile(void)
{
	if (!hl_child_table_is_ahead() || !hl_lock(&hl_storage_lock))
		return;
	if (hl_lock(&lock)) {
		hl_child_table_catch_up();
		hl_unlock(&lock);
	}
	hl_unlock(&hl_storage_lock);
}

void hl_entries_leave(const struct hl_entries_access *access)
{
	hl_unlock(&lock);
	if (access->may_grow_profile)
		add_to_profile();
	hl_signals_restore(access->signal_mask);
	errno = access->saved_errno;
}

struct hl_child_slot *hl_entries_find(int pid, uint64_t unix_ns)
{
	struct hl_child_slot *slot = NULL;

	while ((slot = hl_child_table_next(slot)))
		if (slot->entry.pid == pid && slot->entry.kind == HL_CHILD_BY_PID &&
		    (!slot->entry.end_unix_ns || slot->entry.end_unix_ns >= unix_ns))
			break;
	return slot;
}

struct hl_child_slot *hl_entries_add(int pid)
{
	struct hl_child_slot *slot = hl_child_table_add(HL_CHILD_BY_PID);

	if (slot)
		slot->entry.pid = pid;
	return slot;
}

struct hl_child_slot *hl_entries_find_or_add(int pid)
{
	struct hl_child_slot *slot = hl_entries_find(pid, UINT64_MAX);

	if (slot)
		return slot;
	hl_child_table_unfold_one();
	return hl_entries_add(pid);
}

bool hl_child_peek(int pid, siginfo_t *info, struct rusage *usage)
{
	info->si_pid = 0;
	return HL_SYS(SYS_waitid, P_PID, pid, info, WEXITED | WNOHANG | WNOWAIT, usage) == 0;
}
