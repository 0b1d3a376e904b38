#include "report/analyse/view.h"

#include "report/analyse/diff.h"
#include "report/analyse/globals.h"
#include "report/analyse/growth.h"
#include "report/analyse/merge.h"
#include "report/analyse/moment.h"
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
	hl_filter_apply(&report->options.filter, &report->stacks, view->details);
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
		hl_notes_add_once(&report->warnings,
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

static int check_moments(struct hl_report *report, struct hl_process *process, struct hl_error *error)
{
	const struct hl_report_options *options = &report->options;
	const struct hl_when asked[] = { options->at, options->between[0], options->between[1] };
	const char *path = hl_process_path(process);

	if (hl_process_is_snapshot(process))
		return HL_FAIL(error, -ENODATA, "%s is one snapshot, and has no peak and no other moments",
		               path);
	hl_report_load(report, process);
	if (!process->details)
		return HL_FAIL(error, -ENODATA, "%s has no profile that can be read, and so no moments",
		               path);
	for (size_t i = 0; i < HL_COUNT_OF(asked); i++)
		if (asked[i].kind == HL_WHEN_DUMP && !hl_moment_find(process, asked[i]).dump)
			return HL_FAIL(error, -ENOENT,
			               "%s has no dump \"%.*s\" that can be read: %sgive peak, end, or a "
			               "time with its unit",
			               path, asked[i].length, asked[i].dump,
			               process->importer ? "" : "see --list-dumps, or ");
	if (hl_options_want_interval(options) &&
	    (asked[1].kind == HL_WHEN_DUMP || asked[2].kind == HL_WHEN_DUMP) &&
	    hl_moment_find(process, asked[1]).time_ns > hl_moment_find(process, asked[2]).time_ns)
		return HL_FAIL(error, -EINVAL,
		               "--between takes the earlier moment first, and in %s that is the second one",
		               path);
	if (hl_options_want_history(options) && !hl_moments_were_kept(process))
		return HL_FAIL(error, -ENODATA, "%s has no moments: it was recorded with time:enabled=false",
		               path);
	return 0;
}

int hl_view_check_time(struct hl_report *report, struct hl_error *error)
{
	struct hl_subject *subject = hl_view_main_subject(report);

	if (!report->options.growth && !hl_options_want_moments(&report->options))
		return 0;
	int result = subject->new ? check_moments(report, subject->new, error) : 0;
	return result == 0 && subject->old ? check_moments(report, subject->old, error) : result;
}

int hl_view_check_filter(struct hl_report *report, struct hl_error *error)
{
	const struct hl_process *snapshot = hl_run_find(&report->run, hl_process_is_snapshot);

	if (!snapshot)
		snapshot = hl_run_find(&report->baseline, hl_process_is_snapshot);
	if (snapshot && hl_filter_is_set(&report->options.filter))
		return HL_FAIL(error, -ENODATA, "a filter needs call stacks, and %s has none",
		               hl_process_path(snapshot));
	return 0;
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

int hl_view_check_details(struct hl_report *report, const char *kind, struct hl_error *error)
{
	const struct hl_process *view = hl_view_open(report, hl_view_main_subject(report));

	if (!view->details) {
		const struct hl_process *lacking =
			view->baseline && hl_process_has_profile(view) ? view->baseline : view;
		return HL_FAIL(error, -ENODATA, "%s needs a profile, and %s has none that can be read", kind,
		               hl_process_path(lacking));
	}
	return 0;
}

static void remark_on_imports(struct hl_report *report, const struct hl_process *view)
{
	size_t count = view->merged ? report->subjects.count : 1;
	const struct hl_subject *subjects =
		view->merged ? report->subjects.items : hl_view_main_subject(report);

	for (const struct hl_subject *subject = subjects; subject < subjects + count; subject++) {
		if (subject->new && subject->new->importer)
			hl_notes_add_once(&report->remarks, subject->new->importer->lacks);
		if (subject->old && subject->old->importer)
			hl_notes_add_once(&report->remarks, subject->old->importer->lacks);
	}
}

int hl_view_check_single(struct hl_report *report, const char *kind, struct hl_error *error)
{
	const struct hl_process *view = hl_view_open(report, hl_view_main_subject(report));
	int result = hl_view_check_details(report, kind, error);

	if (result < 0)
		return result;
	remark_on_imports(report, view);
	if (hl_process_is_partial(view))
		hl_notes_add(&report->remarks, "%s leaves out what was allocated while recording was off",
		             kind);
	if (!view->merged && report->subjects.count > 1 && view->importer)
		hl_notes_add(&report->remarks, "%s is of %s alone: see --merge", kind, hl_process_path(view));
	else if (!view->merged && report->subjects.count > 1)
		hl_notes_add(&report->remarks, "%s is of pid %d alone: see --pid%s", kind, view->record.pid,
		             report->options.wants_trace ? " and --rank" : ", --rank and --merge");
	return 0;
}

int hl_view_check_sites(struct hl_report *report, const char *kind, struct hl_error *error)
{
	const struct hl_details *details = hl_view_open(report, hl_view_main_subject(report))->details;
	int result = hl_view_check_single(report, kind, error);

	if (result == 0 && details && details->is_sampled)
		hl_notes_add(&report->remarks, "the figures in %s are estimated from samples", kind);
	return result;
}
