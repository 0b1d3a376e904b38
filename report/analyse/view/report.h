/* report.h: all that the writers see. It holds every process's totals, and a process's details only while
 * someone needs them, so that a job of any size fits in memory. It must not be moved. */
#ifndef HL_ANALYSE_VIEW_REPORT_H
#define HL_ANALYSE_VIEW_REPORT_H

#include "report/analyse/budget/result.h"
#include "report/analyse/job/job.h"
#include "report/analyse/view/settings.h"

/* What a view (view.h) is of: a process, a pair of them, or with neither the sum of all. */
struct hl_subject {
	struct hl_process *new, *old;
	struct hl_process *view; /* while it is open */
};

struct hl_report {
	struct hl_report_options options;
	struct hl_run run, baseline;             /* `run` also has the baseline's errors and notes */
	struct hl_job_summary job, baseline_job; /* `job` also has the baseline's warnings */
	struct hl_stacks stacks;
	struct hl_owners *owners;
	struct hl_symbolizer *symbolizer;
	/* The run's processes in order, then those only in the baseline. */
	HL_ARRAY(struct hl_subject) subjects;
	struct hl_subject sum;
	struct hl_verdicts verdicts;
	struct hl_string_list warnings;   /* from the views made so far */
	struct hl_string_list remarks;    /* for stderr: what an output file has no way to say */
	struct hl_strings hidden_folders; /* for hl_hidden_strip */
	bool has_hidden;                  /* a process of either run had info:hidden */
	const char *output_path;          /* of the file that is being checked or written */
	int write_result;                 /* a writer that fails sets both, and its file is not kept */
	struct hl_error write_error;
};

/* Reads the inputs. On failure the causes are in run.diagnostics. Close it either way. */
int hl_report_open(struct hl_report *report, const struct hl_string_list *inputs,
                   const struct hl_report_options *options);
/* The same again. Stacks and names stay. */
int hl_report_reread(struct hl_report *report, const struct hl_string_list *inputs);
void hl_report_close(struct hl_report *report);

/* Sets process->details to all that was recorded, and brings its totals to the same moment. They stay NULL
 * without a profile, and for a bad profile, which is added to run.diagnostics. */
void hl_report_load(struct hl_report *report, struct hl_process *process);

/* Marks the profile as bad, and adds the cause to run.diagnostics. */
void hl_report_skip_profile(struct hl_report *report, struct hl_process *process, struct hl_error *cause);

static inline bool hl_report_compares(const struct hl_report *report)
{
	return report->options.baselines.count;
}

#endif
