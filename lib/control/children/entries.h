/* entries.h: locked access to the table of children, for the other files of this folder.
 * Threads: any. Signals: safe. */
#ifndef HL_CONTROL_CHILDREN_ENTRIES_H
#define HL_CONTROL_CHILDREN_ENTRIES_H

#include "store/child_table.h"

#include <sys/resource.h>
#include <sys/wait.h>

struct hl_entries_access {
	int saved_errno;
	uint64_t signal_mask;
	bool may_grow_profile; /* so that hl_entries_leave copies new entries there */
};

void hl_entries_reset(void);
/* False unless this process records, and has files. */
bool hl_entries_are_kept(void);

/* Takes the lock with signals blocked, since a handler of SIGCHLD often calls wait. After true, call
 * hl_entries_leave. hl_entries_enter also refuses where no entries are kept, and in a child of vfork. */
bool hl_entries_lock(struct hl_entries_access *access);
bool hl_entries_enter(struct hl_entries_access *access);
void hl_entries_leave(const struct hl_entries_access *access);

/* These need the lock, and may return NULL. Pids are reused, so a child that had ended by `unix_ns` is not
 * found. */
struct hl_child_slot *hl_entries_find(int pid, uint64_t unix_ns);
struct hl_child_slot *hl_entries_add(int pid);
/* For a running child. It has no entry if it was made before exec or by a call without a hook. */
struct hl_child_slot *hl_entries_find_or_add(int pid);

/* Asks for a child's state without reaping it. False if `pid` is not a child. si_pid is 0 while it runs. */
bool hl_child_peek(int pid, siginfo_t *info, struct rusage *usage);

#endif
