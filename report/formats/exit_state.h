/* exit_state.h: whether a process that has not exited is running or gone, or cannot be told from here. */
#ifndef HL_FORMATS_EXIT_STATE_H
#define HL_FORMATS_EXIT_STATE_H

#include "report/model/process.h"

/* A pid alone proves nothing, since pids are reused. */
struct hl_sighting {
	const char *host;
	int pid;
	const char *boot_id;    /* empty if unknown */
	uint64_t start_ticks;   /* 0 if unknown */
	uint32_t pid_namespace; /* 0 if unknown */
	uint64_t seen_unix_ns;  /* when it was alive for certain */
};

enum hl_exit_state hl_exit_state_of_unfinished(const struct hl_sighting *sighting);

/* Gives a process what its own files say of its exit status and its children. `exit_code` is 1 + the status,
 * or 0 if that is unknown. The process must have its exit_state. */
void hl_process_set_end(struct hl_process *process, uint32_t exit_code, const struct hl_child_entry *entries,
                        size_t count);

/* Once the exit_state is settled: takes VmHWM and VmRSS of a running process from /proc, VmHWM of one that
 * did not finish from what its parent was told, and sets rss_is_old. A process from a pack stays as it was
 * packed. */
void hl_process_update_rss(struct hl_process *process);

#endif
