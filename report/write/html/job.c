#include "report/write/html/job.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/blame/excess.h"
#include "report/analyse/view/caveats.h"
#include "report/analyse/view/open.h"
#include "report/util/escape.h"
#include "report/util/path.h"

enum { EXCESS_ROWS = 10, LONGEST_COMMAND = 200 };

static void write_figure(struct hl_emitter *out, const char *key, const struct hl_view *view,
                         enum hl_figure_id id)
{
	int64_t value = 0;
	bool is_known = (id == HL_FIGURE_VMHWM || view->quality.has_figures) &&
	                hl_view_own_figure(view, id, &value) && value >= 0;

	hl_emit_int_if(out, key, is_known, value);
}

static void write_side(struct hl_emitter *out, const char *key, const struct hl_process *process,
                       struct hl_stacks *stacks)
{
	struct hl_view *view = hl_view_of_process(process, NULL, stacks);

	hl_emit_object(out, key);
	hl_emit_string(out, "host", process->record.host);
	hl_emit_bool(out, "rss_is_old", process->rss_is_old);
	hl_emit_bool(out, "has_pages", hl_process_pages(process));
	if (hl_process_pages(process))
		hl_emit_int(out, "peak", hl_process_weight(process));
	else
		write_figure(out, "peak", view, HL_FIGURE_HELD);
	write_figure(out, "live", view, HL_FIGURE_LIVE);
	write_figure(out, "allocs", view, HL_FIGURE_ALLOCS);
	write_figure(out, "vmhwm", view, HL_FIGURE_VMHWM);
	hl_emit_end_object(out);
	hl_view_free(view);
}

static void write_process(struct hl_emitter *out, const struct hl_subject *subject, struct hl_stacks *stacks)
{
	const struct hl_process *new = subject->new, *any = new ? new : subject->old;
	const char *command = any->importer ? hl_path_name(hl_process_path(any)) : hl_process_title(any);
	bool is_never_seen = new &&new->never_seen;
	enum hl_end end = new && !is_never_seen ? hl_end_of(new) : HL_END_EXITED;
	bool may_have_died = end == HL_END_CRASHED || end == HL_END_KILLED || end == HL_END_UNKNOWN;

	hl_emit_object(out, NULL);
	hl_emit_int(out, "rank", any->record.rank);
	hl_emit_int(out, "pid", any->record.pid);
	hl_emit_string(out, "host", any->record.host);
	hl_emit_string_and_free(out, "command", hl_escape_unprintable(command, LONGEST_COMMAND));
	hl_emit_string(out, "state", !new ? "absent" : is_never_seen ? "never seen" : hl_process_state(new));
	hl_emit_bool(out, "may_have_died", may_have_died);
	hl_emit_bool(out, "is_unfinished", may_have_died || is_never_seen || end == HL_END_RUNNING);
	hl_emit_bool(out, "forked", any->profile.flags & HL_FLAG_FORKED);
	if (new)
		write_side(out, "new", new, stacks);
	if (subject->old)
		write_side(out, "old", subject->old, stacks);
	hl_emit_end_object(out);
}

static void write_hosts(struct hl_emitter *out, const struct hl_job_summary *job)
{
	hl_emit_array(out, "hosts");
	for (size_t i = 0; i < job->hosts.count; i++) {
		const struct hl_host *host = &job->hosts.items[i];
		hl_emit_object(out, NULL);
		hl_emit_string(out, "name", host->name);
		hl_emit_int(out, "processes", (int64_t)host->processes);
		hl_emit_int_if(out, "vmhwm", host->unknown_vmhwm < host->processes, host->vmhwm_bytes);
		hl_emit_bool(out, "is_bound", !host->unknown_vmhwm && !host->old_vmhwm);
		hl_emit_end_object(out);
	}
	hl_emit_end_array(out);
}

/* The lines at which the heaviest rank holds more than the median rank. */
static void write_excess_rows(struct hl_emitter *out, struct hl_report *report, const struct hl_view *heavy,
                              const struct hl_view *median, struct hl_html_names *names)
{
	struct hl_string_list caveats = { 0 };
	struct hl_excess excess;

	hl_excess_find(&report->stacks, hl_view_combined(heavy), hl_view_combined(median),
	               &(struct hl_query){ .cost = HL_COST_HELD_BYTES, .rows = EXCESS_ROWS }, &excess);
	hl_caveats_of(median, &caveats);
	hl_emit_object(out, "excess");
	hl_emit_int(out, "heavy_rank", heavy->id.rank);
	hl_emit_int(out, "median_rank", median->id.rank);
	hl_emit_array(out, "rows");
	for (size_t i = 0; i < excess.ranking.count; i++) {
		const struct hl_blame_row *row = &excess.ranking.rows[i];
		int64_t line = hl_html_line_of(names, &row->frame, 0);
		hl_emit_ints(out, NULL,
		             (int64_t[]){ line, row->costs.of[HL_COST_HELD_BYTES], excess.held[i] }, 3);
	}
	hl_emit_end_array(out);
	hl_emit_int(out, "more", (int64_t)excess.ranking.others.count);
	hl_emit_bool(out, "estimated", hl_view_is_estimate(heavy) || hl_view_is_estimate(median));
	hl_emit_bool(out, "filtered", hl_view_is_filtered(heavy));
	hl_emit_strings(out, "notes", &caveats);
	hl_emit_end_object(out);
	hl_string_list_free(&caveats);
	hl_excess_free(&excess);
}

static void write_excess(struct hl_report *report, struct hl_html_names *names, struct hl_emitter *out)
{
	struct hl_subject *heavy = hl_view_subject_of(report, report->job.members.items[0]);
	struct hl_subject *median = hl_view_subject_of(report, report->job.median);

	if (hl_view_open(report, heavy)->data && hl_view_open(report, median)->data)
		write_excess_rows(out, report, heavy->view, median->view, names);
	hl_view_close(report, heavy);
	hl_view_close(report, median);
}

/* The summary of the new run, or of the old one. Its members are written as indexes of subjects. */
static void write_summary(const struct hl_report *report, bool is_old, struct hl_emitter *out)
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
	hl_emit_object(out, is_old ? "old" : "new");
	hl_emit_ints(out, "members", members, job->members.count);
	hl_emit_int(out, "counted", (int64_t)job->counted);
	hl_emit_int(out, "median", job->median_bytes);
	hl_emit_int(out, "minimum", job->minimum_bytes);
	hl_emit_real(out, "imbalance", job->imbalance);
	write_hosts(out, job);
	hl_emit_end_object(out);
	free(members);
	free(subject_of);
}

static bool began_the_run(const struct hl_process *process)
{
	return process->first && process->record.rank <= 0;
}

void hl_html_write_job(struct hl_report *report, struct hl_html_names *names, struct hl_emitter *out)
{
	const struct hl_process *first = hl_run_find(&report->run, began_the_run);

	hl_emit_object(out, "job");
	hl_emit_array(out, "processes");
	for (size_t i = 0; i < report->subjects.count; i++)
		write_process(out, &report->subjects.items[i], &report->stacks);
	hl_emit_end_array(out);
	hl_emit_int(out, "first", first ? first - report->run.processes.items : 0);
	hl_emit_bool(out, "by_rank", report->job.by_rank);
	write_summary(report, false, out);
	if (hl_report_compares(report))
		write_summary(report, true, out);
	else if (report->job.median && !hl_options_want_moments(&report->options))
		write_excess(report, names, out);
	hl_emit_end_object(out);
}
