/* prune.h: keeps run.earlier from growing without end, as it would for a service that is killed and
 * restarted in a loop. No malloc. One thread at a time, with the name's lock. */
#ifndef HL_COMMON_RUN_PRUNE_H
#define HL_COMMON_RUN_PRUNE_H

#include "common/run/run_env.h"

/* Removes the killed runs of this job and rank, but for the first and the last eight. Sets `message` to
 * "; removed ..." if there were any. */
void hl_prune_killed_runs(const struct hl_run_env *run, const struct hl_job *job, int rank, char *message,
                          size_t size);

#endif
