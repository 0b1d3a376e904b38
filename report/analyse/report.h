/* report.h: all that the writers see. It holds every process's totals, and a process's details only while
 * someone needs them, so that a job of any size fits in memory. It must not be moved. */
#ifndef HL_ANALYSE_REPORT_H
#define HL_ANALYSE_REPORT_H

#include "report/analyse/job.h"
#include "report/model/stacks.h"
#include "report/symbols/search.h"

struct hl_report_options {
	size_t top;    /* rows in the tables of a job */
	int rank, pid; /* only these; -1 for any */
	bool merge;
	struct hl_search search;
};

struct hl_report {
	struct hl_report_options options;
	struct hl_run run;
	struct hl_job_summary job;
	struct hl_stacks stacks;
	struct hl_symbolizer *symbolizer;
	struct hl_process merged;
};

/* Reads the inputs, a list that ends in NULL. On failure the causes are in run.failures. Close it either way.
 */
int hl_report_open(struct hl_report *report, const char *const *inputs,
                   const struct hl_report_options *options);
void hl_report_close(struct hl_report *report);

/* Sets process->details, and brings its totals to the same moment. They stay NULL without a profile, and
 * for a bad profile, which is added to run.failures. */
void hl_report_load(struct hl_report *report, struct hl_process *process);
void hl_report_unload(struct hl_report *report, struct hl_process *process);

/* The sum of all processes, with its details. */
struct hl_process *hl_report_merged(struct hl_report *report);

#endif
