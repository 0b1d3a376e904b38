/* unseen.h: the private resident memory of a process that no block, stack or global explains. */
#ifndef HL_MODEL_UNSEEN_H
#define HL_MODEL_UNSEEN_H

#include "report/model/run.h"

/* Less than this is within the error of the kernel's counts, or is the loader's. */
enum { HL_UNSEEN_NOISE = 1 << 20 };

struct hl_unseen {
	bool is_known;    /* false without a figure of RSS. All else is then 0 */
	bool is_estimate; /* it may include files, stacks or freed blocks, or miss a brief spike */
	bool is_rough;    /* it is only worked out from totals, and may be far off either way */
	int64_t most_bytes, last_bytes; /* the most at any time, and what was left at the end */
	int64_t peak_rss_bytes;         /* less heapline's own, as far as that is known */
	int64_t child_rss_bytes;        /* the peak of the largest child that left no record */
	int64_t child_bytes;            /* child_rss_bytes, less an allowance for the child's code */
	/* For a process that was ended after its last sample of RSS: by how much peak_rss_bytes and
	 * most_bytes may be too low. late_rss_bytes is 0 without the parent's ru_maxrss, and late_bytes until
	 * the profile is loaded. */
	int64_t late_rss_bytes, late_bytes;
};

struct hl_unseen hl_unseen_of(const struct hl_process *process);
/* The sums over all processes. Each child without a record counts as its parent's largest. */
struct hl_unseen hl_unseen_of_run(const struct hl_run *run);
/* Whether that many unseen bytes make the figures of such a heap misleading. `importer` is NULL for
 * heapline's own files, the only ones whose RSS is exact enough to tell. */
bool hl_unseen_is_much(int64_t bytes, int64_t heap_bytes, const struct hl_importer *importer);
/* "started gzip, which left no record and had a peak RSS of 2.0 MiB". To be freed. */
char *hl_unseen_describe_child(const struct hl_process *parent);

#endif
