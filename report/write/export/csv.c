/* --csv: a row for each process, with the columns of its record. */
#include "report/write/exporters.h"

#include "report/analyse/view/open.h"
#include "report/util/escape.h"

#include <inttypes.h>

static void write_field(FILE *out, const char *value, const char *after)
{
	char *field = hl_escape_csv_field(value);

	fprintf(out, "%s%s", field, after);
	free(field);
}

/* An unknown figure is empty and not -1, since a difference may well be -1. */
static void write_figure(FILE *out, const struct hl_view *view, enum hl_figure_id figure)
{
	int64_t value;

	if (hl_view_figure(view, figure, &value))
		fprintf(out, "%" PRId64, value);
	fputc(',', out);
}

static const char *source_of(const struct hl_view *view)
{
	const struct hl_process *process = view->process;

	if (!process)
		return NULL;
	return view->importer ? hl_process_path(process)
	                      : hl_process_shown_path(process, process->record_path);
}

static void write_row(FILE *out, const struct hl_view *view)
{
	fprintf(out, "%d,", view->id.rank);
	write_field(out, view->id.host, ",");
	fprintf(out, "%d,", view->id.pid);
	write_field(out, view->id.job, ",");
	fprintf(out, "%s,", hl_view_has_clock(view) ? hl_seconds(view->elapsed_ns).text : "");
	write_figure(out, view, HL_FIGURE_ALLOCS);
	write_figure(out, view, HL_FIGURE_FREES);
	write_figure(out, view, HL_FIGURE_HELD);
	fprintf(out, "%s,", hl_view_has_clock(view) ? hl_seconds(view->held_ns).text : "");
	write_figure(out, view, HL_FIGURE_LIVE);
	write_figure(out, view, HL_FIGURE_VMHWM);
	write_figure(out, view, HL_FIGURE_VMRSS);
	fprintf(out, "%d,%s,", view->is_complete, view->labels.state);
	write_field(out, view->labels.command, ",");
	write_field(out, source_of(view), "");
}

static void write_filtered(FILE *out, const struct hl_view *view)
{
	static const enum hl_cost costs[] = { HL_COST_ALLOCS, HL_COST_HELD_BYTES, HL_COST_LIVE_BYTES };

	for (size_t i = 0; i < HL_COUNT_OF(costs); i++) {
		fputc(',', out);
		if (view->data && hl_sites_know(hl_view_heap(view), costs[i]))
			fprintf(out, "%" PRId64, hl_view_heap(view)->total.of[costs[i]]);
	}
}

static void write_end(FILE *out, const struct hl_exit *exit)
{
	fputc(',', out);
	if (exit->has_status)
		fprintf(out, "%d", exit->status);
	fputc(',', out);
	if (exit->signal)
		fprintf(out, "%d", exit->signal);
	fprintf(out, ",%s", exit->by_parent ? "parent" : "");
}

static void remark_on(const struct hl_view *view, bool filtered, struct hl_string_list *remarks)
{
	if (filtered && hl_view_is_sampled(view))
		hl_string_list_add_once(remarks, "the table's filtered figures are estimated from samples");
	if (view->importer)
		hl_string_list_add_once(remarks, view->importer->lacks);
	if (hl_view_is_partial(view))
		hl_string_list_add_once(remarks,
		                        "the table leaves out what was allocated while recording was off");
}

static int rank_of(const struct hl_subject *subject)
{
	return (subject->new ? subject->new : subject->old)->record.rank;
}

static int by_rank(const void *left, const void *right)
{
	const struct hl_subject *a = *(struct hl_subject *const *)left,
				*b = *(struct hl_subject *const *)right;

	return rank_of(a) != rank_of(b) ? HL_COMPARE(rank_of(a), rank_of(b)) : HL_COMPARE(a, b);
}

int hl_write_csv(const struct hl_export *file)
{
	struct hl_report *report = file->report;
	FILE *out = file->out;
	bool filtered = hl_filter_is_set(&report->options.filter), compares = hl_report_compares(report);
	HL_ARRAY(struct hl_subject *) sorted = { 0 };

	for (size_t i = 0; i < report->subjects.count; i++)
		HL_PUSH(sorted, &report->subjects.items[i]);
	HL_SORT(sorted, by_rank);
	fprintf(out, HL_RECORD_COLUMNS ",state,command,record%s%s,exit_status,signal,ended_by\n",
	        compares ? ",old_record" : "",
	        filtered ? ",filtered_allocs,filtered_peak_bytes,filtered_live_bytes" : "");
	for (size_t i = 0; i < sorted.count; i++) {
		/* A plain table needs no profile, and a job may have very many. */
		struct hl_view *plain =
			filtered || compares || hl_options_want_moments(file->options)
				? NULL
				: hl_view_of_process(sorted.items[i]->new, NULL, &report->stacks);
		const struct hl_view *view = plain ? plain : hl_view_open(report, sorted.items[i]);
		write_row(out, view);
		if (compares) {
			fputc(',', out);
			write_field(out, source_of(view->old), "");
		}
		if (filtered)
			write_filtered(out, view);
		write_end(out, &view->exit);
		remark_on(view, filtered, file->remarks);
		fputc('\n', out);
		hl_view_free(plain);
		hl_view_close(report, sorted.items[i]);
	}
	free(sorted.items);
	return 0;
}
