/* Notes the signals that a process sends to its children, so that the report can tell a worker that its
 * parent stopped from one that was killed from outside. */
#include "common/sys/process.h"
#include "common/sys/sys.h"
#include "control/children/children.h"
#include "control/children/entries.h"

/* A signal to a child that is already dead is not what ended it. */
static bool is_living_child(int pid)
{
	siginfo_t info;

	return hl_child_peek(pid, &info, NULL) && !info.si_pid;
}

static bool asks_to_end(int number)
{
	return number == SIGTERM || number == SIGKILL;
}

/* A process pool stops its workers itself, even where they are the children of a fork server. */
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
		if (!pid || slot->entry.end_unix_ns || (target != -1 && HL_SYS(SYS_getpgid, pid) != group))
			continue;
		slot->entry.flags |= asks_to_end(number) ? HL_CHILD_GROUP_SIGNALLED : 0;
		if (is_living_child(pid))
			note_signal(slot, number);
	}
}

void hl_children_before_signal(int target, int number)
{
	struct hl_entries_access access;

	if (number < 1 || number >= NSIG || !hl_entries_are_kept())
		return;
	bool is_child = target > 0 && is_living_child(target);
	if ((target > 0 && !is_child && !may_end_descendant(target, number)) || !hl_entries_enter(&access))
		return;
	if (is_child)
		note_signal(hl_entries_find_or_add(target), number);
	else if (target > 0)
		note_signal_to_descendant(target, number);
	else
		note_signal_to_group(target, number);
	hl_entries_leave(&access);
}
