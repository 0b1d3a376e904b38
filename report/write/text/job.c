/* The summary of several processes: their counts and peaks, the nodes, and which are heavy or growing. */
#include "report/write/text/run.h"

#include "report/analyse/blame/blame.h"
#include "report/analyse/blame/excess.h"
#include "report/analyse/view/caveats.h"
#include "report/util/escape.h"
#include "report/util/progress.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_COMMAND_WIDTH = 60, MAX_GROWER_WIDTH = 100, WHY_ROWS = 3 };

static struct hl_figure count_members(const struct hl_job_summary *job, size_t count)
{
	return hl_counted((int64_t)count, job->by_rank ? "rank" : "process");
}

static int member_number(const struct hl_job_summary *job, const struct hl_process *process)
{
	return job->by_rank ? process->record.rank : process->record.pid;
}

static void write_line(struct hl_printer *out, const char *label, struct hl_figure figure)
{
	hl_print_label(out, label);
	hl_print_wrap(out, HL_PLAIN, "%s", figure.text);
}

static void write_count(struct hl_printer *out, const char *label, int64_t count)
{
	if (count)
		write_line(out, label, hl_count(count));
}

static void write_counts(struct hl_printer *out, const struct hl_run *run, const struct hl_job_summary *job)
{
	int64_t ends[HL_END_COUNT] = { 0 }, unseen = 0;

	hl_print_draft(out, "%s", count_members(job, job->members.count).text);
	if (run->processes.count > job->members.count)
		hl_print_draft(out, " (%s processes)", hl_count((int64_t)run->processes.count).text);
	if (!hl_run_find(run, hl_process_is_imported)) /* an import's host is not known */
		hl_print_draft(out, " on %s", hl_counted((int64_t)job->hosts.count, "node").text);
	hl_print_draft(out, ", longest run %s s", hl_seconds(job->longest_ns).text);
	hl_print_wrap_draft(out, NULL, HL_STRONG);
	for (size_t i = 0; i < run->processes.count; i++) {
		if (run->processes.items[i].never_seen)
			unseen++;
		else
			ends[hl_end_of(&run->processes.items[i])]++;
	}
	write_count(out, "Never seen", unseen);
	write_count(out, "Ended by exec", ends[HL_END_REPLACED]);
	write_count(out, "Ended by parent", ends[HL_END_BY_PARENT]);
	write_count(out, "Ended by SIGPIPE", ends[HL_END_BY_PIPE]);
	write_count(out, "Still running", ends[HL_END_RUNNING]);
	write_count(out, "Crashed", ends[HL_END_CRASHED]);
	write_count(out, "Did not exit", ends[HL_END_KILLED] + ends[HL_END_UNKNOWN]);
	write_count(out, "End unknown", ends[HL_END_GONE]);
}

/* Names the top blamed line here, since the tables may push the sections off the first screen. */
static void write_top_holder(struct hl_printer *out, struct hl_report *report,
                             const struct hl_process *heaviest)
{
	struct hl_subject *subject = hl_view_subject_of(report, heaviest);
	const struct hl_view *view = hl_view_open(report, subject);

	if (view->data && hl_text_has_section(out, view, HL_SECTION_PEAK))
		hl_text_write_top_holder(out, view, hl_view_combined(view));
	hl_view_close(report, subject);
}

static void write_statistics(struct hl_printer *out, struct hl_report *report)
{
	const struct hl_job_summary *job = &report->job;
	const struct hl_process *heaviest = job->members.items[0];
	int64_t children = (int64_t)(job->members.count - job->counted), blank = 0;

	for (size_t i = 0; i < job->counted; i++)
		blank += !hl_process_has_figures(job->members.items[i]) ||
		         !hl_process_knows(job->members.items[i], HL_COST_HELD_BYTES);
	hl_print_draft(out, "%s%s, ", hl_size(hl_process_weight(heaviest)).text,
	               hl_process_pages(heaviest) ? " with estimated pages" : "");
	if (heaviest->importer)
		hl_print_draft(out, "%s", hl_process_path(heaviest));
	else
		hl_print_draft(out, "%s %d on %s", job->by_rank ? "rank" : "pid",
		               member_number(job, heaviest), heaviest->record.host);
	if (!hl_process_pages(heaviest))
		hl_print_draft(out, " at %s s", hl_seconds(heaviest->record.peak_time_ns).text);
	hl_print_wrap_draft(out, "Highest peak", HL_ACCENT);
	write_top_holder(out, report, heaviest);
	write_line(out, "Median peak", hl_size(job->median_bytes));
	write_line(out, "Minimum peak", hl_size(job->minimum_bytes));
	if (job->imbalance > 0)
		write_line(out, "Imbalance", hl_phrase("%.2f (max / mean)", job->imbalance));
	if (blank)
		hl_print_wrap(out, HL_WARNING, "  These figures may be too low: the peak of %s is not known.",
		              count_members(job, (size_t)blank).text);
	if (children)
		hl_print_wrap(
			out, HL_PLAIN,
			"  Left out of these figures: %s forked child%s with little but an inherited heap.",
			hl_count(children).text, children == 1 ? "" : "ren");
}

char *hl_text_name_process(const struct hl_process *process)
{
	return process->importer ? hl_copy(hl_process_path(process))
	                         : hl_format("pid %d", process->record.pid);
}

/* --pid does not suit imports: they have no pid, or several have the same. */
const char *hl_text_way_to_select(const struct hl_report *report)
{
	if (report->job.by_rank)
		return "--rank N";
	return hl_run_find(&report->run, hl_process_is_imported) ? "name one file" : "--pid N";
}

static void write_hosts(struct hl_printer *out, const struct hl_job_summary *job)
{
	size_t shown = MIN((size_t)out->options->top, job->hosts.count), width = 0;
	bool bound = true;

	for (size_t i = 0; i < shown; i++)
		width = MAX(width, strlen(job->hosts.items[i].name));
	for (size_t i = 0; i < job->hosts.count; i++)
		bound &= !job->hosts.items[i].unknown_vmhwm && !job->hosts.items[i].old_vmhwm;
	hl_print_heading(out, "Sum of VmHWM per node, %sto compare with Slurm's --mem",
	                 bound ? "an upper bound " : "");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_host *host = &job->hosts.items[i];
		bool known = host->unknown_vmhwm < host->processes;
		struct hl_figure sum = hl_phrase(
			"%s%s", known && (host->unknown_vmhwm || host->old_vmhwm) ? "at least " : "",
			hl_size(known ? host->vmhwm_bytes : -1).text);
		const char *gap = host->unknown_vmhwm ? "unknown" : "only an earlier sample";
		int64_t gaps = host->unknown_vmhwm ? host->unknown_vmhwm : host->old_vmhwm;
		hl_print_wrap(out, HL_PLAIN, "  %-*s %*s  %s%s", (int)width, host->name, bound ? 11 : 20,
		              sum.text, hl_counted(host->processes, "process").text,
		              gaps ? hl_phrase(", but %s for %s, so no bound", gap, hl_count(gaps).text).text
		                   : "");
	}
	hl_print_more(out, job->hosts.count, shown, HL_SEE_TOP);
}

static struct hl_figure peak_cell(const struct hl_process *process)
{
	if (hl_process_awaits_interim_record(process))
		return (struct hl_figure){ "<16 MiB" };
	if (hl_process_pages(process))
		return hl_phrase("~%s", hl_size(hl_process_weight(process)).text);
	return hl_size(process->never_seen || !hl_process_knows(process, HL_COST_HELD_BYTES)
	                       ? -1
	                       : (int64_t)process->record.peak_bytes);
}

/* Ends a row of the table of processes. A command that does not fit loses its folder first. */
static void finish_member(struct hl_printer *out, const struct hl_process *process)
{
	const struct hl_record *record = &process->record;
	const char *title = process->importer ? hl_process_path(process) : hl_process_title(process);
	bool has_figures = hl_process_has_figures(process);
	struct hl_figure vmhwm =
		hl_phrase("%s%s", process->rss_is_old && record->vmhwm_bytes >= 0 ? ">=" : "",
	                  hl_size(record->vmhwm_bytes).text);
	int64_t whole = has_figures && !process->rss_is_old ? record->vmhwm_bytes : -1;
	/* The heap and the pages each have a peak of their own, so their sum has no time. */
	struct hl_figure time =
		hl_process_pages(process)
			? hl_phrase("-")
			: hl_phrase("%s s", has_figures ? hl_seconds(record->peak_time_ns).text : "?");
	char *figures = hl_format("%9s %11s %10s  %-8s  ", time.text, vmhwm.text,
	                          hl_share(hl_process_weight(process), whole).text,
	                          hl_end_words[hl_end_of(process)].cell);
	const char *slash = memrchr(title, '/', strcspn(title, " "));

	if (slash && strlen(figures) + strlen(title) > hl_printer_room(out))
		title = slash + 1;
	char *command = hl_escape_unprintable(title, MAX_COMMAND_WIDTH);
	hl_print_cut(out, HL_PLAIN, "%s%s%s", figures, command,
	             process->profile.flags & HL_FLAG_FORKED ? " (forked)" : "");
	free(command);
	free(figures);
}

static void write_members(struct hl_printer *out, const struct hl_report *report)
{
	const struct hl_job_summary *job = &report->job;
	size_t shown = MIN((size_t)report->options.top, job->members.count), width = strlen("host");

	for (size_t i = 0; i < shown; i++)
		width = MAX(width, strlen(job->members.items[i]->record.host));
	hl_print_heading(out, "Top %s by peak heap%s (details: %s)", job->by_rank ? "ranks" : "processes",
	                 job->has_pages ? ", ~ with estimated pages" : "", hl_text_way_to_select(report));
	hl_print_cut(out, HL_FAINT, "  %7s  %-*s %10s %9s %11s %10s  %-8s  %s", job->by_rank ? "rank" : "pid",
	             (int)width, "host", "peak", "at", "VmHWM", job->has_pages ? "peak/VmHWM" : "heap/VmHWM",
	             "state", "command");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_process *process = job->members.items[i];
		int number = member_number(job, process);
		hl_print_put(out, HL_PLAIN, "  %7s  %-*s %10s ",
		             number < 0 ? "-" : hl_phrase("%d", number).text, (int)width,
		             process->record.host, peak_cell(process).text);
		finish_member(out, process);
	}
	hl_print_more(out, job->members.count, shown, HL_SEE_TOP);
}

/* " (filtered) (estimated)", as far as these apply to a comparison of two ranks. */
static struct hl_figure qualifiers(const struct hl_view *heavy, const struct hl_view *median)
{
	return hl_phrase("%s%s", hl_view_is_filtered(heavy) ? " (filtered)" : "",
	                 hl_words_estimated(hl_view_is_estimate(heavy) || hl_view_is_estimate(median)));
}

static void write_excess(struct hl_printer *out, const struct hl_view *heavy, const struct hl_view *median)
{
	struct hl_query query = hl_text_query(out, HL_COST_HELD_BYTES, WHY_ROWS);
	struct hl_figure heavy_name = hl_phrase("rank %d", heavy->id.rank);
	struct hl_figure median_name = hl_phrase("rank %d", median->id.rank);
	struct hl_string_list caveats = { 0 };
	struct hl_excess excess;

	hl_excess_find(out->stacks, hl_view_combined(heavy), hl_view_combined(median), &query, &excess);
	if (excess.ranking.count || excess.ranking.others.count) {
		hl_print_wrap(out, HL_STRONG,
		              "Why %s is heavy: where it holds more at its peak than the median, %s%s",
		              heavy_name.text, median_name.text, qualifiers(heavy, median).text);
		hl_text_write_rows(
			out, &excess.ranking,
			&(struct hl_columns){ .held = excess.held,
		                              .headings = { "more", heavy_name.text, median_name.text } });
		hl_caveats_of(median, &caveats);
	} else {
		hl_print_wrap(out, HL_PLAIN, "At its peak, %s holds nowhere more than the median, %s%s.",
		              heavy_name.text, median_name.text, qualifiers(heavy, median).text);
	}
	for (size_t i = 0; i < caveats.count; i++)
		hl_print_wrap(out, HL_WARNING, "  Of %s: %s", median_name.text, caveats.items[i]);
	hl_string_list_free(&caveats);
	hl_excess_free(&excess);
}

/* Without -n, an excess of under 1% gets one sentence in place of a table. Returns whether it did. */
static bool write_if_level(struct hl_printer *out, const struct hl_view *heavy, const struct hl_view *median)
{
	int64_t peak = hl_view_combined(heavy)->total.of[HL_COST_HELD_BYTES];
	int64_t more = hl_sum(peak, -hl_view_combined(median)->total.of[HL_COST_HELD_BYTES]);

	if (out->options->text.rows >= 0 || more <= 0 || more >= peak / 100)
		return false;
	hl_print_wrap(out, HL_PLAIN,
	              "No rank is heavy: rank %d holds %s more than the median%s (-n shows where).",
	              heavy->id.rank, hl_size(more).text, qualifiers(heavy, median).text);
	return true;
}

static void write_why(struct hl_printer *out, struct hl_report *report)
{
	struct hl_subject *heavy = hl_view_subject_of(report, report->job.members.items[0]);
	struct hl_subject *median =
		report->job.median ? hl_view_subject_of(report, report->job.median) : NULL;

	hl_print_end(out);
	if (!median || !hl_view_open(report, heavy)->data || !hl_view_open(report, median)->data)
		hl_print_wrap(out, HL_PLAIN,
		              "To see why rank %d is the heaviest, it and another rank need profiles.",
		              heavy->new->record.rank);
	else if (!write_if_level(out, heavy->view, median->view))
		write_excess(out, heavy->view, median->view);
	hl_view_close(report, heavy);
	if (median)
		hl_view_close(report, median);
}

void hl_text_write_job(struct hl_printer *out, struct hl_report *report)
{
	write_counts(out, &report->run, &report->job);
	write_statistics(out, report);
	if (!hl_run_find(&report->run, hl_process_is_imported))
		write_hosts(out, &report->job);
	write_members(out, report);
	if (report->job.by_rank)
		write_why(out, report);
	hl_text_write_runs(out, &report->run);
	hl_print_end(out);
}

struct grower {
	struct hl_subject *subject;
	enum hl_trend_kind kind; /* HL_TREND_GROWING, or HL_TREND_FREED, which sorts after it */
	int64_t rate;
};

static int fastest_first(const void *left, const void *right)
{
	const struct grower *a = left, *b = right;

	if (a->kind != b->kind)
		return HL_COMPARE(a->kind, b->kind);
	return a->rate != b->rate ? HL_COMPARE(b->rate, a->rate) : HL_COMPARE(a->subject, b->subject);
}

struct hl_subject *hl_text_write_growers(struct hl_printer *out, struct hl_report *report)
{
	struct hl_subject *chosen = hl_view_main_subject(report);
	HL_ARRAY(struct grower) growers = { 0 };

	for (size_t i = 0; i < report->subjects.count; i++) {
		struct grower grower = { .subject = &report->subjects.items[i] };
		const struct hl_growth *growth = &hl_view_open(report, grower.subject)->growth;
		if (growth->is_known) {
			int64_t unseen = (int64_t)MIN(growth->unseen_bytes_per_s * HL_GROWTH_PERIOD_S, 1e18);
			int64_t held = MAX(hl_growth_gain(growth, HL_TREND_GROWING), unseen);
			grower.kind = held > 0 ? HL_TREND_GROWING : HL_TREND_FREED;
			grower.rate = held > 0 ? held : hl_growth_gain(growth, HL_TREND_FREED);
		}
		if (grower.rate > 0)
			HL_PUSH(growers, grower);
		hl_view_close(report, grower.subject);
		hl_progress("Looking for growth", i, report->subjects.count);
	}
	HL_SORT(growers, fastest_first);
	hl_print_wrap(out, HL_STRONG, "Of %s processes, %s", hl_count((int64_t)report->subjects.count).text,
	              growers.count ? "these have places that keep growing. The first one's follow"
	                            : "none has a place that keeps growing");
	size_t shown = MIN(growers.count, (size_t)report->options.top);
	for (size_t i = 0; i < shown; i++) {
		const struct hl_process *process = growers.items[i].subject->new;
		hl_print_put(out, HL_BAD, "%14s", hl_growth_rate(growers.items[i].rate).text);
		if (process->record.rank >= 0)
			hl_print_put(out, HL_PLAIN, "  rank %d,", process->record.rank);
		char *name = hl_text_name_process(process);
		char *command = hl_escape_unprintable(hl_process_title(process), MAX_GROWER_WIDTH);
		hl_print_cut(out, HL_PLAIN, "  %s%s  %s", name,
		             growers.items[i].kind == HL_TREND_FREED ? ", freed at exit" : "", command);
		free(command);
		free(name);
	}
	hl_print_more(out, growers.count, shown, HL_SEE_TOP);
	hl_print_end(out);
	if (growers.count)
		chosen = growers.items[0].subject;
	free(growers.items);
	return chosen;
}
