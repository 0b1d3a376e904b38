/* children.h: notes the start and the end of each child process, and what the kernel tells of its memory. The
 * report learns from that how a child ended, and how large one was that left no record.
 * Keeps errno. Threads: any. Signals: safe. */
#ifndef HL_CONTROL_CHILDREN_CHILDREN_H
#define HL_CONTROL_CHILDREN_CHILDREN_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

/* When a process starts to record. */
void hl_children_reset(void);

/* Around a call that makes a child. hl_children_start_time returns what to pass as `start_unix_ns`. `path` is
 * the child's program, or NULL. */
uint64_t hl_children_start_time(void);
void hl_children_started(int pid, uint64_t start_unix_ns, const char *path);

/* Before exec, in any process. This is how the parent hears of a child of vfork. `path` may be NULL. */
void hl_children_before_exec(const char *path);

/* Before a signal is sent. `target` is as for kill. */
void hl_children_before_signal(int target, int number);

/* Around a wait. Results that are not the end of a child are ignored. `is_reaped` is false under WNOWAIT. */
void hl_children_before_wait(void);
void hl_children_waited(int pid, int status, const struct rusage *usage, bool is_reaped);
void hl_children_waited_for_info(const siginfo_t *info, int options, const struct rusage *usage);

/* system and pclose reap a shell inside glibc, so the shell's resource usage is the change in that of all
 * children. */
struct hl_shell {
	const void *key;      /* any address that no other running shell has */
	struct rusage before; /* of all children, before the call that reaps it */
	bool has_usage;
};

void hl_children_shell_started(const void *key, uint64_t start_unix_ns, const char *command);
void hl_children_before_shell_wait(struct hl_shell *shell);
/* `status` is the result of system or pclose. */
void hl_children_shell_waited(const struct hl_shell *shell, int status);

/* At exit and before exec, in the recording process: notes the children that have ended and were not reaped,
 * and those that were reaped without a hook. */
void hl_children_finish(void);

/* After hl_children_finish: whether a child was large, died of a signal or still runs, so that its entry must
 * be kept. */
bool hl_children_matter(void);

#endif
