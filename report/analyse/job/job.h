/* job.h: several processes seen as one job: its ranks, its hosts and its heaviest processes. */
#ifndef HL_ANALYSE_JOB_JOB_H
#define HL_ANALYSE_JOB_JOB_H

#include "report/model/run.h"

struct hl_host {
	const char *name;
	int64_t processes;
	int64_t vmhwm_bytes;   /* the sum over its processes */
	int64_t unknown_vmhwm; /* the processes without a VmHWM */
	int64_t old_vmhwm;     /* those with only an earlier sample, so that the sum may be too low */
};

/* It points into the run. "Heaviest" means with the highest hl_process_weight, which is also the "peak" of
 * the statistics. */
struct hl_job_summary {
	bool by_rank;
	bool has_pages;         /* some weights include estimated pages */
	int64_t unforked_pages; /* the most in a process that was not forked */
	/* Heaviest first. With by_rank, only the heaviest process of each rank. */
	struct hl_process_list members;
	size_t counted; /* the first members, which the statistics cover; the rest only inherited blocks */
	int64_t median_bytes, minimum_bytes;
	double imbalance; /* max / mean, or 0 if the mean is 0 */
	uint64_t longest_ns;
	HL_ARRAY(struct hl_host) hosts; /* highest sum first */

	struct hl_process *highest; /* of all processes */
	struct hl_process *program; /* if `highest` is a shell or launcher, the heaviest other; or NULL */
	struct hl_process *median;  /* by rank, a rank with a profile to compare the heaviest with; or NULL */
	struct hl_diagnostics warnings; /* the run's, and then those about its ranks */
};

/* The run has at least one process. `whole` is false if the user chose some of its processes. */
void hl_job_summarise(struct hl_job_summary *job, const struct hl_run *run, bool whole);
void hl_job_summary_free(struct hl_job_summary *job);

#endif
