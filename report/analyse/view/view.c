#include "report/analyse/view/view.h"

#include "report/analyse/blame/gaps.h"
#include "report/analyse/diff/diff.h"
#include "report/analyse/growth/growth.h"
#include "report/analyse/view/filter_peak.h"
#include "report/analyse/view/globals.h"
#include "report/analyse/view/merge.h"
#include "report/analyse/view/moment.h"
#include "report/util/progress.h"

static void note_inherited(struct hl_stacks *stacks, struct hl_details *details)
{
	uint32_t node = hl_stacks_add_marker(stacks, HL_MARKER_INHERITED);

	for (; details; details = details->mappings)
		details->inherited = hl_details_costs_at(details, node);
}

/* The steps that each loaded process goes through, of either run. Merging and the diff come after. */
static void apply_steps(struct hl_report *report, struct hl_process *view, struct hl_when when)
{
	const struct hl_report_options *options = &report->options;

	if (when.kind)
		hl_moment_apply(view, when, &report->stacks);
	note_inherited(&report->stacks, view->details);
	if (view->profile.flags & HL_FLAG_SHORTENED)
		hl_gaps_note(&report->stacks, view->details);
	struct hl_bounds own_peak = hl_filter_is_set(&options->filter) && !when.kind
	                                    ? hl_filter_peak(&options->filter, &report->stacks, view)
	                                    : (struct hl_bounds){ 0 };
	hl_filter_apply(&options->filter, &report->stacks, view->details);
	view->details->filter.own_peak = own_peak;
	if (options->text.globals)
		hl_globals_find(report, view);
	if (options->growth)
		hl_growth_find(&report->stacks, view, options->between, !options->text.merge_stacks);
	if (!when.kind) /* what is live at some moment is no leak to begin with */
		hl_suppress(&options->suppress, &report->stacks, view->details);
}

static struct hl_process *view_of_process(struct hl_report *report, struct hl_process *process,
                                          struct hl_when when)
{
	hl_report_load(report, process);

	struct hl_process *view = hl_process_detach(process);
	if (view->details)
		apply_steps(report, view, when);
	return view;
}

/* NULL for an empty run. */
static struct hl_process *view_of_sum(struct hl_report *report, struct hl_run *run, struct hl_when when)
{
	if (!run->processes.count)
		return NULL;
	struct hl_process *sum = hl_alloc(1, sizeof *sum);
	sum->at.asked = when;
	sum->details = hl_details_new();
	sum->details->threading = report->options.wants_threads || hl_process_is_snapshot(report->job.highest)
	                                  ? hl_threading_new()
	                                  : NULL;
	sum->details->filter.applied = hl_filter_is_set(&report->options.filter);
	for (size_t i = 0; i < run->processes.count; i++) {
		if (report->options.merges_running && !hl_process_may_run(&run->processes.items[i]))
			continue;
		struct hl_process *part = view_of_process(report, &run->processes.items[i], when);
		sum->at.is_lost |= part->at.is_lost || (when.kind && !part->details);
		hl_merge_add(sum, part, &report->stacks);
		hl_process_delete(part);
		hl_progress("Merging", i, run->processes.count);
	}
	return sum;
}

/* Stands in on the side that has no such process. */
static struct hl_process *absent_like(const struct hl_process *present)
{
	struct hl_process *absent = hl_alloc(1, sizeof *absent);
	const struct hl_record *record = &present->record;

	*absent = (struct hl_process){
		.record = { .rank = record->rank, .pid = -1, .complete = true },
		.program = hl_copy(present->merged ? "" : hl_process_title(present)),
		.merged = present->merged,
		.absent = true,
	};
	if (present->details) {
		absent->details = hl_details_new();
		absent->details->threading = present->details->threading ? hl_threading_new() : NULL;
		absent->details->filter.applied = present->details->filter.applied;
		if (present->details->mappings)
			hl_details_part(&absent->details->mappings)->filter.applied =
				absent->details->filter.applied;
	}
	return absent;
}

static struct hl_process *compare(struct hl_report *report, struct hl_process *view, struct hl_process *old)
{
	if (!view)
		view = absent_like(old);
	view->baseline = old = old ? old : absent_like(view);
	if (hl_process_mixes_sizes(view))
		hl_string_list_add_once(
			&report->warnings,
			"one run has requested bytes and the other usable ones, which are more. So "
			"bytes differ even where nothing changed");
	if (view->details && old->details) {
		hl_diff_subtract(&report->stacks, view->details, old->details, &report->warnings);
		view->details->difference = "the change from the old run to the new";
		hl_details_drop_sites(old->details);
	} else {
		hl_details_free(view->details);
		hl_details_free(old->details);
		view->details = old->details = NULL;
	}
	return view;
}

static struct hl_process *view_of_side(struct hl_report *report, const struct hl_subject *subject, bool old,
                                       struct hl_when when)
{
	struct hl_process *process = old ? subject->old : subject->new;

	if (subject == &report->sum)
		return view_of_sum(report, old ? &report->baseline : &report->run, when);
	return process ? view_of_process(report, process, when) : NULL;
}

static struct hl_process *view_of_interval(struct hl_report *report, const struct hl_subject *subject)
{
	struct hl_process *earlier = view_of_side(report, subject, false, report->options.between[0]);
	struct hl_process *view = view_of_side(report, subject, false, report->options.between[1]);

	if (!view->details || !earlier->details) {
		hl_process_delete(earlier);
		hl_details_free(view->details);
		view->details = NULL;
		view->at = (struct hl_instant){ 0 };
		return view;
	}
	hl_moment_subtract(view->details, earlier->details, view->merged);
	hl_details_drop_sites(earlier->details);
	view->details->difference = "the second moment less the first";
	view->baseline = earlier;
	view->is_interval = true;
	return view;
}

const struct hl_process *hl_view_open(struct hl_report *report, struct hl_subject *subject)
{
	struct hl_when at = report->options.at;

	if (subject->view)
		return subject->view;
	if (hl_options_want_interval(&report->options)) {
		subject->view = view_of_interval(report, subject);
	} else {
		subject->view = view_of_side(report, subject, false, at);
		if (hl_report_compares(report))
			subject->view =
				compare(report, subject->view, view_of_side(report, subject, true, at));
	}

	struct hl_details *details = subject->view->details;
	if (details && details->threading)
		hl_aggregate(&report->options.aggregation, &details->threading, &details->notes);
	return subject->view;
}

void hl_view_close(struct hl_report *report, struct hl_subject *subject)
{
	if (subject == hl_view_main_subject(report))
		return;
	hl_process_delete(subject->view);
	subject->view = NULL;
}

struct hl_subject *hl_view_subjects(struct hl_report *report, size_t *count)
{
	*count = report->options.merge ? 1 : report->subjects.count;
	return report->options.merge ? &report->sum : report->subjects.items;
}

struct hl_subject *hl_view_subject_of(struct hl_report *report, const struct hl_process *process)
{
	return &report->subjects.items[process - report->run.processes.items];
}

struct hl_subject *hl_view_main_subject(struct hl_report *report)
{
	if (report->options.merge)
		return &report->sum;
	return hl_view_subject_of(report, report->job.program ? report->job.program : report->job.highest);
}
