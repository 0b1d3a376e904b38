/* exit_state.h: what is known of a process's end: from its files, or from /proc if they record no exit. */
#ifndef HL_FORMATS_EXIT_STATE_H
#define HL_FORMATS_EXIT_STATE_H

#include "report/model/process.h"

/* What identifies a process that its files last showed alive. A pid alone does not, since pids are reused. */
struct hl_sighting {
	const char *host;
	int pid;
	const char *boot_id;    /* empty if unknown */
	uint64_t start_ticks;   /* 0 if unknown */
	uint32_t pid_namespace; /* 0 if unknown */
	uint64_t seen_unix_ns;  /* when it was alive for certain */
};

/* HL_EXIT_RUNNING or HL_EXIT_KILLED, or HL_EXIT_UNKNOWN if this machine cannot tell. */
enum hl_exit_state hl_exit_state_of_unfinished(const struct hl_sighting *sighting);

/* Gives a process what its own files say of its exit status and its children. `exit_code` is 1 + the status,
 * or 0 if that is unknown. The process must have its exit_state. */
void hl_process_set_end(struct hl_process *process, uint32_t exit_code, const struct hl_child_entry *entries,
                        size_t count);

/* Brings VmHWM and VmRSS up to date, from /proc for a running process and from its parent's ru_maxrss for a
 * killed one, and sets rss_is_old. The exit_state must be final. A process from a pack is left as it is. */
void hl_process_update_rss(struct hl_process *process);

#endif
