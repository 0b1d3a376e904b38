#include "report/analyse/view.h"

#include "report/analyse/diff.h"
#include "report/analyse/growth.h"
#include "report/analyse/merge.h"
#include "report/analyse/moment.h"
#include "report/util/progress.h"

static void note_inherited(struct hl_stacks *stacks, struct hl_details *details)
{
	uint32_t node = hl_stacks_add_marker(stacks, HL_MARKER_INHERITED);

	for (; details; details = details->mappings) {
		uint32_t id = hl_set_find(&details->sites, &node);
		if (id)
			details->inherited = hl_details_site(details, id - 1)->costs;
	}
}

/* The steps that each loaded process goes through, of either run. Merging and the diff come after. */
static void apply_steps(struct hl_report *report, struct hl_process *view, struct hl_when when)
{
	const struct hl_report_options *options = &report->options;

	if (when.kind)
		hl_moment_apply(view, when, &report->stacks);
	note_inherited(&report->stacks, view->details);
	hl_filter_apply(&report->options.filter, &report->stacks, view->details);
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
	if (view->details && old->details) {
		hl_diff_subtract(&report->stacks, view->details, old->details, &report->warnings);
		free(view->details->difference);
		view->details->difference = hl_copy("the change from the old run to the new");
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
	hl_moment_subtract(view->details, earlier->details);
	hl_details_drop_sites(earlier->details);
	view->details->difference = hl_copy("the second moment less the first");
	view->baseline = earlier;
	view->is_interval = true;
	return view;
}

const struct hl_process *hl_view_open(struct hl_report *report, struct hl_subject *subject)
{
	struct hl_when at = report->options.at;

	if (!subject->view && hl_options_want_interval(&report->options)) {
		subject->view = view_of_interval(report, subject);
	} else if (!subject->view) {
		subject->view = view_of_side(report, subject, false, at);
		if (hl_report_compares(report))
			subject->view =
				compare(report, subject->view, view_of_side(report, subject, true, at));
	}
	return subject->view;
}

static int check_moments(const struct hl_process *view, bool was_kept, struct hl_error *error)
{
	if (!view->details)
		return HL_FAIL(error, -ENODATA, "%s has no profile that can be read, and so no moments",
		               hl_process_path(view));
	if (!was_kept)
		return HL_FAIL(error, -ENODATA, "%s has no moments: it was recorded with time:enabled=false",
		               hl_process_path(view));
	return 0;
}

int hl_view_check_time(struct hl_report *report, struct hl_error *error)
{
	const struct hl_report_options *options = &report->options;
	struct hl_subject *subject = hl_view_main_subject(report);
	struct hl_process *const sides[2] = { subject->new, subject->old };
	int result = 0;

	for (size_t i = 0; i < 2 && (options->growth || hl_options_want_moments(options)); i++) {
		if (result < 0 || !sides[i])
			continue;
		hl_report_load(report, sides[i]);
		result = check_moments(sides[i],
		                       sides[i]->details && (!hl_options_want_history(options) ||
		                                             hl_moments_were_kept(sides[i])),
		                       error);
	}
	return result;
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

int hl_view_check_single(struct hl_report *report, const char *kind, struct hl_error *error)
{
	const struct hl_process *view = hl_view_open(report, hl_view_main_subject(report));

	if (!view->details) {
		const struct hl_process *lacking =
			view->baseline && hl_process_has_profile(view) ? view->baseline : view;
		return HL_FAIL(error, -ENODATA, "%s needs a profile, and %s has none that can be read", kind,
		               hl_process_path(lacking));
	}
	if (!view->merged && report->subjects.count > 1)
		hl_notes_add(&report->remarks, "%s is of pid %d alone: see --pid, --rank and --merge", kind,
		             view->record.pid);
	return 0;
}
