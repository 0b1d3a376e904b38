#include "report/write/html/job.h"

#include "report/analyse/blame/excess.h"
#include "report/analyse/view/caveats.h"
#include "report/analyse/view/view.h"
#include "report/util/escape.h"
#include "report/util/path.h"
#include "report/write/html/block.h"

enum { WHY_ROWS = 10, LONGEST_COMMAND = 200 };

static json_t *figure(const struct hl_process *process, enum hl_figure_id id)
{
	int64_t value;
	bool is_known = (id == HL_FIGURE_VMHWM || hl_process_has_figures(process)) &&
	                hl_process_figure(process, id, &value) && value >= 0;

	return is_known ? json_integer(value) : json_null();
}

static json_t *side_object(const struct hl_process *process)
{
	return json_pack("{so sb so so so so}", "host", hl_json_text(process->record.host), "rss_is_old",
	                 process->rss_is_old, "peak", figure(process, HL_FIGURE_PEAK), "live",
	                 figure(process, HL_FIGURE_LIVE), "allocs", figure(process, HL_FIGURE_ALLOCS),
	                 "vmhwm", figure(process, HL_FIGURE_VMHWM));
}

static json_t *process_object(const struct hl_subject *subject)
{
	const struct hl_process *new = subject->new, *any = new ? new : subject->old;
	char *command = hl_escape_unprintable(
		any->importer ? hl_path_name(hl_process_path(any)) : hl_process_title(any), LONGEST_COMMAND);
	json_t *object = json_pack("{si si so ss ss sb}", "rank", any->record.rank, "pid", any->record.pid,
	                           "host", hl_json_text(any->record.host), "command", command, "state",
	                           !new              ? "absent"
	                           : new->never_seen ? "never seen"
	                                             : hl_process_state(new),
	                           "forked", (any->profile.flags & HL_FLAG_FORKED) != 0);

	if (new)
		hl_json_set(object, "new", side_object(new));
	if (subject->old)
		hl_json_set(object, "old", side_object(subject->old));
	free(command);
	return object;
}

/* One by one: a job may have a million. */
static void write_processes(const struct hl_report *report, FILE *out)
{
	fputs(",\"processes\":[", out);
	for (size_t i = 0; i < report->subjects.count; i++) {
		fputs(i ? "," : "", out);
		hl_json_dump(out, process_object(&report->subjects.items[i]), JSON_COMPACT);
	}
	fputc(']', out);
}

static json_t *hosts_array(const struct hl_job_summary *job)
{
	json_t *array = json_array();

	for (const struct hl_host *host = job->hosts.items; host < job->hosts.items + job->hosts.count;
	     host++)
		hl_json_append(array, json_pack("{so sI so sb}", "name", hl_json_text(host->name),
		                                "processes", (json_int_t)host->processes, "vmhwm",
		                                hl_json_number_if(host->unknown_vmhwm < host->processes,
		                                                  host->vmhwm_bytes),
		                                "is_bound", !host->unknown_vmhwm && !host->old_vmhwm));
	return array;
}

static json_t *excess_object(struct hl_report *report, const struct hl_process *heavy,
                             const struct hl_process *median, struct hl_html_names *names)
{
	struct hl_string_list caveats = { 0 };
	struct hl_excess excess;
	json_t *rows = json_array();

	hl_excess_find(&report->stacks, heavy->details, median->details,
	               &(struct hl_query){ .cost = HL_COST_PEAK_BYTES, .rows = WHY_ROWS }, &excess);
	for (size_t i = 0; i < excess.ranking.count; i++) {
		const struct hl_blame_row *row = &excess.ranking.rows[i];
		hl_json_append(rows, json_pack("[iII]", (int)hl_html_line_of(names, &row->frame, 0),
		                               (json_int_t)row->costs.of[HL_COST_PEAK_BYTES],
		                               (json_int_t)excess.held[i]));
	}
	hl_caveats_of(median, &caveats);

	json_t *object =
		json_pack("{si si so sI sb sb so}", "heavy_rank", heavy->record.rank, "median_rank",
	                  median->record.rank, "rows", rows, "more", (json_int_t)excess.ranking.others.count,
	                  "estimated", heavy->details->is_sampled || median->details->is_sampled, "filtered",
	                  heavy->details->filter.applied, "notes", hl_json_notes(&caveats));
	hl_string_list_free(&caveats);
	hl_excess_free(&excess);
	return object;
}

static void write_why(struct hl_report *report, struct hl_html_names *names, FILE *out)
{
	struct hl_subject *heavy = hl_view_subject_of(report, report->job.members.items[0]);
	struct hl_subject *median = hl_view_subject_of(report, report->job.median);

	if (hl_view_open(report, heavy)->details && hl_view_open(report, median)->details)
		hl_block_add(out, "why", excess_object(report, heavy->view, median->view, names));
	hl_view_close(report, heavy);
	hl_view_close(report, median);
}

/* The summary of the new run, or of the old one. Its members are written as indexes of subjects. */
static void write_summary(const struct hl_report *report, bool is_old, FILE *out)
{
	const struct hl_job_summary *job = is_old ? &report->baseline_job : &report->job;
	const struct hl_run *run = is_old ? &report->baseline : &report->run;
	int64_t *subject_of = hl_alloc(run->processes.count, sizeof *subject_of);
	int64_t *members = hl_alloc(job->members.count, sizeof *members);

	for (size_t i = 0; i < report->subjects.count; i++) {
		const struct hl_subject *subject = &report->subjects.items[i];
		const struct hl_process *process = is_old ? subject->old : subject->new;
		if (process)
			subject_of[process - run->processes.items] = (int64_t)i;
	}
	for (size_t i = 0; i < job->members.count; i++)
		members[i] = subject_of[job->members.items[i] - run->processes.items];
	hl_block_begin_object(out, is_old ? "old" : "new");
	hl_block_add_numbers(out, "members", members, job->members.count);
	hl_block_add(out, "counted", json_integer((json_int_t)job->counted));
	hl_block_add(out, "median", json_integer(job->median_bytes));
	hl_block_add(out, "minimum", json_integer(job->minimum_bytes));
	hl_block_add(out, "imbalance", json_real(job->imbalance));
	hl_block_add(out, "hosts", hosts_array(job));
	hl_block_end_object(out);
	free(members);
	free(subject_of);
}

static bool began_the_run(const struct hl_process *process)
{
	return process->first && process->record.rank <= 0;
}

void hl_html_write_job(struct hl_report *report, struct hl_html_names *names, FILE *out)
{
	const struct hl_process *first = hl_run_find(&report->run, began_the_run);

	hl_block_begin_object(out, "job");
	write_processes(report, out);
	hl_block_add(out, "first", json_integer(first ? first - report->run.processes.items : 0));
	hl_block_add(out, "by_rank", json_boolean(report->job.by_rank));
	write_summary(report, false, out);
	if (hl_report_compares(report))
		write_summary(report, true, out);
	else if (report->job.median && !hl_options_want_moments(&report->options))
		write_why(report, names, out);
	hl_block_end_object(out);
}
