#include "report/analyse/view/open.h"

#include "report/analyse/blame/gaps.h"
#include "report/analyse/diff/diff.h"
#include "report/analyse/growth/growth.h"
#include "report/analyse/view/combined.h"
#include "report/analyse/view/globals.h"
#include "report/analyse/view/merge.h"
#include "report/analyse/view/moment.h"
#include "report/util/progress.h"

static void add_up_inherited(const struct hl_stacks *stacks, struct hl_site_table *table)
{
	for (size_t i = 0; i < table->sites.count; i++)
		if (hl_stacks_is_inherited(stacks, hl_sites_at(table, i)->node))
			hl_costs_add(&table->inherited, &hl_sites_at(table, i)->costs);
}

/* The steps that each process with a profile goes through, of either run. Merging and the diff come after. */
static void apply_steps(struct hl_report *report, struct hl_view *view, struct hl_moment_spec spec)
{
	const struct hl_report_options *options = &report->options;
	struct hl_profile_data *data = view->data;

	if (spec.kind)
		hl_moment_apply(view, spec, &report->stacks);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		if (data->tables[space])
			add_up_inherited(&report->stacks, data->tables[space]);
	if (view->quality.flags & HL_FLAG_SHORTENED)
		hl_gaps_note(&report->stacks, data);
	if (hl_filter_is_set(&options->filter) && !spec.kind)
		view->own_peak = hl_filter_peak(&options->filter, view);
	hl_filter_apply(&options->filter, &report->stacks, data);
	if (options->text.globals)
		hl_globals_find(report, view, &view->globals);
	if (options->growth)
		hl_growth_find(view, options->between, !options->text.merge_stacks, &view->growth);
	if (!spec.kind) /* suppressions are for leaks, and what is live at a moment is none */
		hl_suppress(&options->suppress, &report->stacks, view);
}

static struct hl_view *view_of_process(struct hl_report *report, struct hl_process *process,
                                       struct hl_moment_spec spec)
{
	struct hl_profile_data *data = hl_report_take_profile(report, process);
	struct hl_view *view = hl_view_of_process(process, data, &report->stacks);

	if (data)
		apply_steps(report, view, spec);
	return view;
}

static bool has_importer(const struct hl_run *run, const struct hl_importer *importer)
{
	for (size_t i = 0; i < run->processes.count; i++)
		if (run->processes.items[i].importer == importer)
			return true;
	return false;
}

/* NULL for an empty run. */
static struct hl_view *view_of_sum(struct hl_report *report, struct hl_run *run, struct hl_moment_spec spec)
{
	const struct hl_report_options *options = &report->options;

	if (!run->processes.count)
		return NULL;
	struct hl_view *sum = hl_merge_begin(
		&report->stacks, options->wants_threads || hl_process_lacks_stacks(report->job.highest),
		hl_filter_is_set(&options->filter));
	sum->at.asked = spec;
	for (size_t i = 0; i < run->processes.count; i++) {
		if (options->merges_running && !hl_process_may_run(&run->processes.items[i]))
			continue;
		struct hl_view *part = view_of_process(report, &run->processes.items[i], spec);
		sum->at.is_lost |= part->at.is_lost || (spec.kind && !part->data);
		hl_merge_add(sum, part, &report->stacks);
		/* What a format lacks names its tool, so it need not be said of both runs. */
		if (part->importer && (run == &report->run || !has_importer(&report->run, part->importer)))
			hl_string_list_add_once(&sum->data->caveats, part->importer->lacks);
		hl_view_free(part);
		hl_progress("Merging", i, run->processes.count);
	}
	sum->unseen = hl_unseen_of_run(run);
	return sum;
}

/* For the side of a difference that lacks the process. It has an empty table for each of the other side's. */
static struct hl_view *view_of_nothing(const struct hl_view *other)
{
	struct hl_view *view = hl_alloc(1, sizeof *view);

	*view = (struct hl_view){ other->stacks,
		                  HL_OF_NOTHING,
		                  .id = { other->id.rank, .pid = -1 },
		                  .is_complete = true,
		                  .unseen.is_known = true,
		                  .data = other->data ? hl_profile_data_new() : NULL,
		                  .quality.has_figures = true,
		                  .labels = { other->labels.title, other->labels.title, .state = "absent" } };
	if (!view->data)
		return view;
	view->data->threading = other->data->threading ? hl_threading_new() : NULL;
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		if (other->data->tables[space] && !view->data->tables[space])
			view->data->tables[space] = hl_sites_new(space);
		if (view->data->tables[space])
			view->data->tables[space]->is_filtered = hl_view_is_filtered(other);
	}
	return view;
}

static void drop_data(struct hl_view *view)
{
	hl_profile_data_free(view->data);
	view->data = NULL;
}

static struct hl_view *view_of_side(struct hl_report *report, const struct hl_subject *subject, bool old,
                                    struct hl_moment_spec spec)
{
	struct hl_process *process = old ? subject->old : subject->new;

	if (subject == &report->sum)
		return view_of_sum(report, old ? &report->baseline : &report->run, spec);
	return process ? view_of_process(report, process, spec) : NULL;
}

/* A profile has no table of pools or pages until their first use. Beside one that has, that means an empty
 * table. But much unseen memory may be pages that were not looked for, as in an older profile. */
static void add_empty_spaces(struct hl_view *view, const struct hl_view *other)
{
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++) {
		struct hl_site_table **table = &view->data->tables[space];
		if (*table || !other->data->tables[space] || view->importer ||
		    !hl_space_layouts[space].opens_on_use ||
		    !hl_view_setting(view, hl_space_layouts[space].setting) ||
		    (space == HL_SPACE_PAGES && hl_matters_beside_heap(view->unseen.most_bytes, 0)))
			continue;
		*table = hl_sites_new(space);
		(*table)->is_filtered = hl_view_is_filtered(view);
	}
}

static struct hl_view *view_of_difference(struct hl_report *report, const struct hl_subject *subject)
{
	struct hl_view *view = view_of_side(report, subject, false, report->options.at);
	struct hl_view *old = view_of_side(report, subject, true, report->options.at);

	if (!view)
		view = view_of_nothing(old);
	view->old = old = old ? old : view_of_nothing(view);
	view->comparison = HL_COMPARES_RUNS;
	if (hl_view_mixes_sizes(view))
		hl_string_list_add_once(
			&report->warnings,
			"one run has requested bytes and the other usable ones, which are more. So "
			"bytes differ even where nothing changed");
	if (view->data && old->data) {
		add_empty_spaces(view, old);
		add_empty_spaces(old, view);
		hl_diff_subtract(&report->stacks, view, &report->warnings);
		hl_profile_data_drop_sites(old->data);
	} else {
		drop_data(view);
		drop_data(old);
	}
	return view;
}

static struct hl_view *view_of_interval(struct hl_report *report, const struct hl_subject *subject)
{
	struct hl_view *earlier = view_of_side(report, subject, false, report->options.between[0]);
	struct hl_view *view = view_of_side(report, subject, false, report->options.between[1]);

	if (!view->data || !earlier->data) {
		hl_view_free(earlier);
		drop_data(view);
		view->at = (struct hl_found_moment){ 0 };
		return view;
	}
	hl_moment_subtract(view, earlier->data);
	hl_profile_data_drop_sites(earlier->data);
	view->old = earlier;
	view->comparison = HL_COMPARES_MOMENTS;
	return view;
}

const struct hl_view *hl_view_open(struct hl_report *report, struct hl_subject *subject)
{
	const struct hl_report_options *options = &report->options;

	if (subject->view)
		return subject->view;
	struct hl_view *view = hl_options_want_interval(options) ? view_of_interval(report, subject)
	                       : hl_report_compares(report)
	                               ? view_of_difference(report, subject)
	                               : view_of_side(report, subject, false, options->at);
	hl_view_set_labels(view, &report->stacks.strings);
	hl_combined_find(view, &report->stacks);
	if (view->data && view->data->threading)
		hl_aggregate(&options->aggregation, &view->data->threading, &view->data->caveats);
	return subject->view = view;
}

void hl_view_close(struct hl_report *report, struct hl_subject *subject)
{
	if (subject == hl_view_main_subject(report))
		return;
	hl_view_free(subject->view);
	subject->view = NULL;
}

const struct hl_view *hl_view_open_main(struct hl_report *report)
{
	return hl_view_open(report, hl_view_main_subject(report));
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
