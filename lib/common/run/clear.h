/* clear.h: frees a name for a new run. An earlier run there is removed if all its processes have exited,
 * unless it belongs to another Slurm job or step. Otherwise it is moved to run.earlier. What heapline did not
 * write stays. Results are 0 or a negative errno. No malloc. One thread at a time, with the name's lock. */
#ifndef HL_COMMON_RUN_CLEAR_H
#define HL_COMMON_RUN_CLEAR_H

#include "common/run/run_env.h"
#include "common/run/saved_process.h"

#define HL_MOVE_FORMAT "an earlier run %s, so it was moved to %s%s"
#define HL_REFUSAL_FORMAT "will not write over %s: %s"
#define HL_FOREIGN_FILE "heapline did not write it"

struct hl_clearing {
	const char *why;     /* why a run was moved, or why the name is refused; NULL if neither */
	char path[PATH_MAX]; /* where that run now is, or the file in the way */
	char removal[128];   /* ends HL_MOVE_FORMAT: the killed runs that were pruned, or empty */
};

/* The name whose lock hl_clear_earlier_run needs, valid until the next call here. Most ranks of a job have
 * nothing to clear, and lock only their own rank. */
const char *hl_clear_name_to_lock(const struct hl_run_env *run);

/* -EEXIST, with the reason in `clearing`, if the run would destroy a file or write through another user's
 * link or folder. Changes no file. */
int hl_clear_check(const struct hl_run_env *run, struct hl_clearing *clearing);

/* For the root, after hl_clear_check and before it writes anything. Sets the run's slots, and adds to its
 * umask whatever the earlier run's files did not allow. */
int hl_clear_earlier_run(struct hl_run_env *run, const struct hl_identity *self,
                         struct hl_clearing *clearing);

/* For a root that finds another run under its name. They began without seeing each other, which happens with
 * output:snapshot=false. Moves the older of the two. */
int hl_clear_rival(struct hl_run_env *run, const struct hl_saved_process *rival,
                   struct hl_clearing *clearing);

/* Moves what the run has in run.procs to its slot, and has it write there from now on. */
int hl_clear_step_aside(struct hl_run_env *run);

#endif
