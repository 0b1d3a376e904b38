/* report.h: all that was read, and what is known of the run as a whole. It holds every process's totals, and
 * a profile's data only while a view needs them, so that a job of any size fits in memory. It must not be
 * moved. */
#ifndef HL_ANALYSE_VIEW_REPORT_H
#define HL_ANALYSE_VIEW_REPORT_H

#include "report/analyse/budget/evaluate.h"
#include "report/analyse/job/job.h"
#include "report/analyse/view/settings.h"
#include "report/model/view.h"

/* What a view (open.h) is of: a process and its counterpart in the old run. For the sum, both are NULL. */
struct hl_subject {
	struct hl_process *new, *old;
	struct hl_view *view; /* while it is open */
};

struct hl_loaded_profile {
	const struct hl_process *process;
	struct hl_profile_data *data;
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
	HL_ARRAY(struct hl_loaded_profile) loaded; /* before their views were opened; at most a few */
	struct hl_budget_results budget_results;
	struct hl_string_list warnings;   /* from the views made so far */
	struct hl_string_list remarks;    /* for stderr: what an output file has no way to say */
	struct hl_strings hidden_folders; /* for hl_hidden_strip */
	bool has_hidden;                  /* a process of either run had info:hidden */
};

/* Reads the inputs. On failure the causes are in run.diagnostics. Close it either way. */
int hl_report_open(struct hl_report *report, const struct hl_string_list *inputs,
                   const struct hl_report_options *options);
/* Reads the inputs anew, and frees all views. Stacks and names stay. */
int hl_report_reread(struct hl_report *report, const struct hl_string_list *inputs);
void hl_report_close(struct hl_report *report);

/* Reads all that a process's profile has, and brings the process up to the same moment. The result is to be
 * freed. It is NULL without a profile, and for a bad profile, which is added to run.diagnostics. */
struct hl_profile_data *hl_report_take_profile(struct hl_report *report, struct hl_process *process);
/* Like hl_report_take_profile, but the report keeps the result for the next such call. */
const struct hl_profile_data *hl_report_peek_at_profile(struct hl_report *report, struct hl_process *process);

/* Marks the profile as bad, and adds the cause to run.diagnostics. */
void hl_report_skip_profile(struct hl_report *report, struct hl_process *process, struct hl_error *cause);

static inline bool hl_report_compares(const struct hl_report *report)
{
	return report->options.baselines.count;
}

#endif
