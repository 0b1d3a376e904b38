/* job.h: this process's rank and ids in an MPI or Slurm job, from what the job's launcher put in the
 * environment. No malloc. */
#ifndef HL_COMMON_RUN_JOB_H
#define HL_COMMON_RUN_JOB_H

#include "common/format/record.h"

/* For names of files. Each is empty if Slurm has not set it. */
enum { HL_SLURM_ID_SIZE = 24 };
struct hl_slurm_ids {
	char job[HL_SLURM_ID_SIZE], array_job[HL_SLURM_ID_SIZE], array_task[HL_SLURM_ID_SIZE];
	char step[HL_SLURM_ID_SIZE];
};

struct hl_job {
	const struct hl_launcher *launcher; /* NULL if the process is not a rank */
	int rank, rank_count, rank_on_host; /* -1 if unknown */
	char id[HL_RECORD_FIELD_SIZE];
	struct hl_slurm_ids slurm;
};

void hl_job_read(struct hl_job *job, char *const *environment);

/* For a rank: gives a number that all ranks of its launch share. Returns whether it also differs between any
 * two launches. If not, it differs between launches of different sizes. */
bool hl_job_launch_key(const struct hl_job *job, char *const *environment, uint64_t *key);

#endif
