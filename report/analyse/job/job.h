/* job.h: several processes seen as one job: its ranks, its nodes, and who is heavy. It points into the run.
 */
#ifndef HL_ANALYSE_JOB_JOB_H
#define HL_ANALYSE_JOB_JOB_H

#include "report/model/run.h"

struct hl_host {
	const char *name;
	int64_t processes;
	int64_t vmhwm_bytes;   /* the sum over its processes */
	int64_t unknown_vmhwm; /* how many of them have none */
	int64_t old_vmhwm;     /* how many have only an earlier sample, so that the sum is no bound */
};

struct hl_job_summary {
	bool by_rank;
	/* Heaviest first. By rank there is one for each rank: the heaviest of its processes. */
	struct hl_process_list members;
	size_t counted; /* members in the figures below; the rest hold only what they inherited */
	int64_t median_bytes, minimum_bytes;
	double imbalance; /* max / mean, or 0 if the mean is 0 */
	uint64_t longest_ns;
	HL_ARRAY(struct hl_host) hosts; /* highest sum first */

	struct hl_process *highest; /* of all processes */
	struct hl_process *program; /* if that is a shell or a launcher, the heaviest that is not; or NULL */
	struct hl_process *median;  /* by rank, a rank with a profile to compare the heaviest with; or NULL */
	struct hl_diagnostics warnings; /* the run's, and then those about its ranks */
};

/* The run has at least one process. `whole` is false if the user chose some of its processes. */
void hl_job_summarise(struct hl_job_summary *job, const struct hl_run *run, bool whole);
void hl_job_summary_free(struct hl_job_summary *job);

#endif
