#include "report/write/exporters.h"

#include "report/analyse/view/view.h"
#include "report/util/figures.h"
#include "report/write/export/csv_field.h"

#include <inttypes.h>
#include <string.h>

static void write_field(FILE *out, const char *value, const char *after)
{
	char *field = hl_csv_field(value);

	fprintf(out, "%s%s", field, after);
	free(field);
}

/* With an old run it is a difference, which may well be -1, so what is unknown is empty. */
static void write_figure(FILE *out, const struct hl_process *process, enum hl_figure_id figure)
{
	int64_t value;

	if (hl_process_figure(process, figure, &value))
		fprintf(out, "%" PRId64, value);
	fputc(',', out);
}

static const char *source_of(const struct hl_process *process)
{
	return process->importer ? hl_process_path(process)
	                         : hl_process_shown_path(process, process->record_path);
}

static void write_row(FILE *out, const struct hl_process *process)
{
	const struct hl_record *record = &process->record;
	bool has_clock = !hl_process_is_snapshot(process);

	fprintf(out, "%d,", record->rank);
	write_field(out, record->host, ",");
	fprintf(out, "%d,", record->pid);
	write_field(out, record->job, ",");
	fprintf(out, "%s,", has_clock ? hl_seconds(record->elapsed_ns).text : "");
	write_figure(out, process, HL_FIGURE_ALLOCS);
	write_figure(out, process, HL_FIGURE_FREES);
	write_figure(out, process, HL_FIGURE_PEAK);
	fprintf(out, "%s,", has_clock ? hl_seconds(record->peak_time_ns).text : "");
	write_figure(out, process, HL_FIGURE_LIVE);
	write_figure(out, process, HL_FIGURE_VMHWM);
	write_figure(out, process, HL_FIGURE_VMRSS);
	fprintf(out, "%d,%s,", record->complete, hl_process_state(process));
	write_field(out, process->profile.command ? process->profile.command : process->program, ",");
	write_field(out, source_of(process), "");
}

static void write_filtered(FILE *out, const struct hl_details *details)
{
	static const enum hl_cost costs[] = { HL_COST_ALLOCS, HL_COST_PEAK_BYTES, HL_COST_LEAKED_BYTES };

	for (size_t i = 0; i < HL_COUNT_OF(costs); i++) {
		fputc(',', out);
		if (details && hl_details_know(details, costs[i]))
			fprintf(out, "%" PRId64, details->total.of[costs[i]]);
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

static void remark_on(const struct hl_process *process, bool filtered, struct hl_string_list *remarks)
{
	if (filtered && process->details && process->details->is_sampled)
		hl_string_list_add_once(remarks, "the table's filtered figures are estimated from samples");
	if (process->importer)
		hl_string_list_add_once(remarks, process->importer->lacks);
	if (hl_process_is_partial(process))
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

void hl_write_csv(struct hl_report *report, FILE *out)
{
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
		const struct hl_process *process =
			filtered || compares || hl_options_want_moments(&report->options)
				? hl_view_open(report, sorted.items[i])
				: sorted.items[i]->new;
		write_row(out, process);
		if (compares) {
			fputc(',', out);
			write_field(out, source_of(process->baseline), "");
		}
		if (filtered)
			write_filtered(out, process->details);
		write_end(out, &process->exit);
		remark_on(process, filtered, &report->remarks);
		fputc('\n', out);
		hl_view_close(report, sorted.items[i]);
	}
	free(sorted.items);
}
