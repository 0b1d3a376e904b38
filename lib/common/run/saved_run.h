/* saved_run.h: an earlier run as its files show it: its first process, and its processes in run.procs.
 * No malloc. One thread at a time. */
#ifndef HL_COMMON_RUN_SAVED_RUN_H
#define HL_COMMON_RUN_SAVED_RUN_H

#include "common/run/procs.h"
#include "common/run/run_env.h"

/* Any further runs in one run.procs folder are left for the next run to clear. */
enum { HL_MAX_RUNS_IN_PROCS = 32 };

struct hl_saved_run {
	const struct hl_saved_process *first; /* has the record's name itself; NULL if there is none */
	struct hl_procs procs;
	bool knows_tag; /* otherwise procs.tag is a guess */
	uint32_t slot;  /* the first to try in run.earlier */
};

/* The run of the process `first`, whose record is `name`. `run` and `job` are the new run's. */
struct hl_saved_run hl_saved_run_of(const char *name, const struct hl_saved_process *first,
                                    const struct hl_run_env *run);
/* Whether it belongs to another Slurm job or step. `owner` is the record of one of its processes. */
bool hl_saved_run_is_of_another_job(const struct hl_saved_run *earlier, const struct hl_record *owner,
                                    const struct hl_run_env *run, const struct hl_job *job);
enum hl_liveness hl_saved_run_liveness(const struct hl_saved_run *earlier, const struct hl_survey *survey);

#endif
