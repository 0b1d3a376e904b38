#include "report/write/exporters.h"

#include "report/analyse/view/checks.h"
#include "report/analyse/view/open.h"

#include <sys/param.h>

enum { LEAST_BESIDE_HEAP = 1 << 20 };

#define AS_EXPORTER(name, option, letter, help, ...) \
	const struct hl_exporter hl_##name##_exporter = { hl_write_##name, __VA_ARGS__ };
HL_EXPORTERS(AS_EXPORTER)

const struct hl_exporter hl_text_exporter = { hl_write_text, .needs = HL_NEEDS_RUN };

static struct hl_export export_of(const struct hl_exporter *exporter, struct hl_report *report,
                                  const char *path, struct hl_error *error)
{
	struct hl_export file = { .path = path,
		                  .kind = exporter->kind,
		                  .options = &report->options,
		                  .cost = report->options.flame_cost,
		                  .remarks = &report->remarks,
		                  .error = error };

	if (exporter->needs & HL_NEEDS_RUN)
		file.report = report;
	else
		file.view = hl_view_open_main(report);
	bool shows_calls = file.view && exporter->needs & HL_PREFERS_CALLS &&
	                   hl_sites_know(hl_view_heap(file.view), HL_COST_ALLOCS);
	if (file.cost == HL_COST_COUNT)
		file.cost = shows_calls ? HL_COST_ALLOCS : HL_COST_HELD_BYTES;
	return file;
}

/* A picture of what is held has the estimated pages too, where they matter. */
static bool draws_combined(const struct hl_export *file, unsigned needs)
{
	return file->view && file->view->combined.sites && needs & HL_TAKES_COST &&
	       (file->cost == HL_COST_HELD_BYTES ||
	        (file->cost == HL_COST_RESIDENT_BYTES && file->view->combined.is_at_rss));
}

static void remark_on_import(const struct hl_export *file, const struct hl_process *process)
{
	if (process && process->importer)
		hl_string_list_add_once(file->remarks, process->importer->lacks);
}

/* Says which processes the file is of, and what their inputs lack. */
static void remark_on_scope(const struct hl_export *file, struct hl_report *report)
{
	const struct hl_view *view = file->view;
	bool is_sum = view->scope == HL_OF_SUM;
	const struct hl_subject *subjects = is_sum ? report->subjects.items : hl_view_main_subject(report);

	for (size_t i = 0; i < (is_sum ? report->subjects.count : 1); i++) {
		remark_on_import(file, subjects[i].new);
		remark_on_import(file, subjects[i].old);
	}
	if (hl_view_is_partial(view))
		hl_string_list_add(file->remarks, "%s leaves out what was allocated while recording was off",
		                   file->kind);
	if (is_sum || report->subjects.count == 1)
		return;
	if (view->importer)
		hl_string_list_add(file->remarks, "%s is of %s alone: see --merge", file->kind,
		                   hl_process_path(view->process));
	else
		hl_string_list_add(file->remarks, "%s is of pid %d alone: see --pid%s", file->kind,
		                   view->id.pid,
		                   file->options->wants_trace ? " and --rank" : ", --rank and --merge");
}

static void remark_on_stacks(const struct hl_export *file, unsigned needs)
{
	const struct hl_view *view = file->view;
	const struct hl_site_table *heap = hl_view_heap(view);

	if (view->process && view->process->exit_state == HL_EXIT_KILLED && !hl_end_is_orderly(view->process))
		hl_string_list_add(file->remarks, "%s is of a process that did not exit", file->kind);
	if (heap->is_filtered && !heap->sites.count && !draws_combined(file, needs))
		hl_string_list_add(file->remarks, "%s is empty: no stack is left by the filter", file->kind);
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++) {
		const struct hl_site_table *table = view->data->tables[space];
		int64_t bytes = table ? table->total.of[HL_COST_HELD_BYTES] : 0;
		if (view->combined.sites && (space == HL_SPACE_MAPPINGS || draws_combined(file, needs)))
			continue;
		if (llabs(bytes) > MAX(llabs(heap->total.of[HL_COST_HELD_BYTES]), LEAST_BESIDE_HEAP))
			hl_string_list_add(file->remarks, "%s has only the heap, and not %s of %s",
			                   file->kind, hl_view_format(view, HL_COST_HELD_BYTES, bytes).text,
			                   hl_space_rows[space].noun);
	}
	if (file->options->growth)
		hl_string_list_add(file->remarks, "--growth has no effect on %s", file->kind);
}

int hl_check_suppressed(const struct hl_export *file)
{
	int64_t bytes = hl_view_heap(file->view)->suppressed_total.of[HL_COST_LIVE_BYTES];

	if (bytes)
		hl_string_list_add(file->remarks, "%s leaves out %s of suppressed blocks", file->kind,
		                   hl_view_format(file->view, HL_COST_LIVE_BYTES, bytes).text);
	return 0;
}

static int check_view(const struct hl_export *file, unsigned needs, struct hl_report *report)
{
	remark_on_scope(file, report);
	if (needs & (HL_NEEDS_SITES | HL_NEEDS_STACKS) && hl_view_is_sampled(file->view))
		hl_string_list_add(file->remarks, "the figures in %s are estimated from samples", file->kind);
	if (needs & HL_NEEDS_STACKS)
		remark_on_stacks(file, needs);
	if (!(needs & HL_TAKES_COST))
		return 0;
	if (!hl_sites_know(hl_view_heap(file->view), file->cost))
		return HL_FAIL(file->error, -ENODATA,
		               "%s's cost is not known here: choose another with --flamegraph-cost-type",
		               file->kind);
	return file->cost == HL_COST_LIVE_BYTES ? hl_check_suppressed(file) : 0;
}

int hl_export_check(const struct hl_exporter *exporter, struct hl_report *report, const char *path,
                    struct hl_error *error)
{
	int result = exporter->needs & HL_NEEDS_RUN ? 0 : hl_view_check_data(report, exporter->kind, error);

	if (result < 0)
		return result;
	struct hl_export file = export_of(exporter, report, path, error);
	if (file.view)
		result = check_view(&file, exporter->needs, report);
	return result == 0 && exporter->check ? exporter->check(&file) : result;
}

int hl_export_write(const struct hl_exporter *exporter, struct hl_report *report, const char *path, FILE *out,
                    struct hl_error *error)
{
	struct hl_export file = export_of(exporter, report, path, error);

	file.out = out;
	if (!draws_combined(&file, exporter->needs))
		return exporter->write(&file);

	/* The writer gets a view in which the combined table stands for the heap. */
	struct hl_view view = *file.view;
	struct hl_profile_data data = *view.data;
	data.tables[HL_SPACE_HEAP] = view.combined.sites;
	view.data = &data;
	view.labels.held = view.combined.title;
	file.view = &view;
	file.cost = HL_COST_HELD_BYTES;
	return exporter->write(&file);
}
