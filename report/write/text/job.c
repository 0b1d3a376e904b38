#include "report/write/text/text.h"

#include "report/analyse/blame/excess.h"
#include "report/analyse/view/caveats.h"
#include "report/analyse/view/open.h"
#include "report/util/escape.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_COMMAND_WIDTH = 60, WHY_ROWS = 3 };

static const char *members_word(const struct hl_job_summary *job, size_t count)
{
	if (job->by_rank)
		return count == 1 ? "rank" : "ranks";
	return count == 1 ? "process" : "processes";
}

static int member_number(const struct hl_job_summary *job, const struct hl_process *process)
{
	return job->by_rank ? process->record.rank : process->record.pid;
}

static void write_count(struct hl_page *page, const char *label, int64_t count)
{
	if (!count)
		return;
	hl_page_label(page, label);
	hl_page_wrap(page, HL_PLAIN, "%s", hl_count(count).text);
}

static void write_counts(struct hl_page *page)
{
	const struct hl_run *run = &page->report->run;
	const struct hl_job_summary *job = &page->report->job;
	int64_t ends[HL_END_COUNT] = { 0 }, unseen = 0;
	char processes[64] = "", nodes[64] = "";

	if (run->processes.count > job->members.count)
		snprintf(processes, sizeof processes, " (%s processes)",
		         hl_count((int64_t)run->processes.count).text);
	if (!hl_run_find(run, hl_process_is_import)) /* whose host is not known */
		snprintf(nodes, sizeof nodes, " on %s node%s", hl_count((int64_t)job->hosts.count).text,
		         hl_plural((int64_t)job->hosts.count));
	hl_page_wrap(page, HL_STRONG, "%s %s%s%s, longest run %s s",
	             hl_count((int64_t)job->members.count).text, members_word(job, job->members.count),
	             processes, nodes, hl_seconds(job->longest_ns).text);
	for (size_t i = 0; i < run->processes.count; i++) {
		if (run->processes.items[i].never_seen)
			unseen++;
		else
			ends[hl_end_of(&run->processes.items[i])]++;
	}
	write_count(page, "Never seen", unseen);
	write_count(page, "Ended by exec", ends[HL_END_REPLACED]);
	write_count(page, "Ended by parent", ends[HL_END_BY_PARENT]);
	write_count(page, "Ended by SIGPIPE", ends[HL_END_BY_PIPE]);
	write_count(page, "Still running", ends[HL_END_RUNNING]);
	write_count(page, "Crashed", ends[HL_END_CRASHED]);
	write_count(page, "Did not exit", ends[HL_END_KILLED] + ends[HL_END_UNKNOWN]);
	write_count(page, "End unknown", ends[HL_END_GONE]);
}

/* The tables may push the details off the first screen. */
static void write_top_holder(struct hl_page *page, const struct hl_process *heaviest)
{
	struct hl_subject *subject = hl_view_subject_of(page->report, heaviest);
	const struct hl_view *view = hl_view_open(page->report, subject);

	if (view->data && hl_text_has_section(page, view, HL_SECTION_PEAK)) {
		struct hl_blame *blame = hl_blame_new(page->stacks, hl_view_heap(view));
		struct hl_ranking ranking;
		hl_blame_rank(blame, &(struct hl_query){ .cost = HL_COST_HELD_BYTES, .rows = 1 }, &ranking);
		if (ranking.count) {
			hl_page_label(page, hl_view_is_filtered(view) ? "  top match" : "  top holder");
			hl_page_put(page, HL_ACCENT, "%s%s",
			            hl_size(ranking.rows[0].costs.of[HL_COST_HELD_BYTES]).text,
			            hl_words_estimated(hl_view_is_sampled(view)));
			hl_text_write_place(page, &ranking.rows[0].frame);
		}
		hl_ranking_free(&ranking);
		hl_blame_free(blame);
	}
	hl_view_close(page->report, subject);
}

static void write_statistics(struct hl_page *page, const struct hl_job_summary *job)
{
	const struct hl_process *heaviest = job->members.items[0];
	int64_t children = (int64_t)(job->members.count - job->counted), blank = 0;

	for (size_t i = 0; i < job->counted; i++)
		blank += !hl_process_has_figures(job->members.items[i]) ||
		         !hl_process_knows(job->members.items[i], HL_COST_HELD_BYTES);
	hl_page_label(page, "Highest peak");
	char *name = heaviest->importer ? hl_copy(hl_process_path(heaviest))
	                                : hl_format("%s %d on %s", job->by_rank ? "rank" : "pid",
	                                            member_number(job, heaviest), heaviest->record.host);
	hl_page_wrap(page, HL_ACCENT, "%s, %s at %s s", hl_size((int64_t)heaviest->record.peak_bytes).text,
	             name, hl_seconds(heaviest->record.peak_time_ns).text);
	free(name);
	write_top_holder(page, heaviest);
	hl_page_label(page, "Median peak");
	hl_page_wrap(page, HL_PLAIN, "%s", hl_size(job->median_bytes).text);
	hl_page_label(page, "Minimum peak");
	hl_page_wrap(page, HL_PLAIN, "%s", hl_size(job->minimum_bytes).text);
	if (job->imbalance > 0) {
		hl_page_label(page, "Imbalance");
		hl_page_wrap(page, HL_PLAIN, "%.2f (max / mean)", job->imbalance);
	}
	if (blank)
		hl_page_wrap(page, HL_WARNING,
		             "  These figures may be too low: the peak of %s %s is not known.",
		             hl_count(blank).text, members_word(job, (size_t)blank));
	if (children)
		hl_page_wrap(
			page, HL_PLAIN,
			"  Left out of these figures: %s forked child%s with little but an inherited heap.",
			hl_count(children).text, children == 1 ? "" : "ren");
}

void hl_text_write_more(struct hl_page *page, size_t count, size_t shown)
{
	if (count > shown)
		hl_page_wrap(page, HL_FAINT, "  and %s more (--top N, --all)",
		             hl_count((int64_t)(count - shown)).text);
}

char *hl_text_name_process(const struct hl_process *process)
{
	return process->importer ? hl_copy(hl_process_path(process))
	                         : hl_format("pid %d", process->record.pid);
}

/* Imports have no pid, or several have the same. */
const char *hl_text_way_to_select(const struct hl_report *report)
{
	if (report->job.by_rank)
		return "--rank N";
	return hl_run_find(&report->run, hl_process_is_import) ? "name one file" : "--pid N";
}

static void write_hosts(struct hl_page *page, const struct hl_job_summary *job, size_t top)
{
	size_t shown = MIN(top, job->hosts.count), width = 0;
	bool bound = true;

	for (size_t i = 0; i < shown; i++)
		width = MAX(width, strlen(job->hosts.items[i].name));
	for (size_t i = 0; i < job->hosts.count; i++)
		bound &= !job->hosts.items[i].unknown_vmhwm && !job->hosts.items[i].old_vmhwm;
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "Sum of VmHWM per node, %sto compare with Slurm's --mem",
	             bound ? "an upper bound " : "");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_host *host = &job->hosts.items[i];
		bool known = host->unknown_vmhwm < host->processes;
		char unknown[96] = "", sum[48];
		snprintf(sum, sizeof sum, "%s%s",
		         known && (host->unknown_vmhwm || host->old_vmhwm) ? "at least " : "",
		         hl_size(known ? host->vmhwm_bytes : -1).text);
		if (host->unknown_vmhwm)
			snprintf(unknown, sizeof unknown, ", but unknown for %s, so no bound",
			         hl_count(host->unknown_vmhwm).text);
		else if (host->old_vmhwm)
			snprintf(unknown, sizeof unknown, ", but only an earlier sample for %s, so no bound",
			         hl_count(host->old_vmhwm).text);
		hl_page_wrap(page, HL_PLAIN, "  %-*s %*s  %s process%s%s", (int)width, host->name,
		             bound ? 11 : 20, sum, hl_count(host->processes).text,
		             host->processes == 1 ? "" : "es", unknown);
	}
	hl_text_write_more(page, job->hosts.count, shown);
}

static struct hl_figure peak_cell(const struct hl_process *process)
{
	if (hl_process_awaits_interim_record(process))
		return (struct hl_figure){ "<16 MiB" };
	return hl_size(process->never_seen || !hl_process_knows(process, HL_COST_HELD_BYTES)
	                       ? -1
	                       : (int64_t)process->record.peak_bytes);
}

/* Where a command does not fit, its folder is the part that says least. */
static void finish_member(struct hl_page *page, const struct hl_process *process)
{
	const struct hl_record *record = &process->record;
	const char *title = process->importer ? hl_process_path(process) : hl_process_title(process);
	bool has_figures = hl_process_has_figures(process);
	char *vmhwm = hl_format("%s%s", process->rss_is_old && record->vmhwm_bytes >= 0 ? ">=" : "",
	                        hl_size(record->vmhwm_bytes).text);
	char *figures = hl_format("%7s s %11s %10s  %-8s  ",
	                          has_figures ? hl_seconds(record->peak_time_ns).text : "?", vmhwm,
	                          has_figures && !process->rss_is_old
	                                  ? hl_share((int64_t)record->peak_bytes, record->vmhwm_bytes).text
	                                  : "?",
	                          hl_end_words[hl_end_of(process)].cell);
	const char *slash = memrchr(title, '/', strcspn(title, " "));

	if (slash && strlen(figures) + strlen(title) > hl_page_room(page))
		title = slash + 1;
	char *command = hl_escape_unprintable(title, MAX_COMMAND_WIDTH);
	hl_page_cut(page, HL_PLAIN, "%s%s%s", figures, command,
	            process->profile.flags & HL_FLAG_FORKED ? " (forked)" : "");
	free(command);
	free(figures);
	free(vmhwm);
}

static void write_members(struct hl_page *page, const struct hl_job_summary *job, size_t top)
{
	size_t shown = MIN(top, job->members.count), width = strlen("host");

	for (size_t i = 0; i < shown; i++)
		width = MAX(width, strlen(job->members.items[i]->record.host));
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "Top %s by peak heap (details: %s)", members_word(job, 2),
	             hl_text_way_to_select(page->report));
	hl_page_cut(page, HL_FAINT, "  %7s  %-*s %10s %9s %11s %10s  %-8s  %s", job->by_rank ? "rank" : "pid",
	            (int)width, "host", "peak", "at", "VmHWM", "heap/VmHWM", "state", "command");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_process *process = job->members.items[i];
		const struct hl_record *record = &process->record;
		char number[16] = "-";
		if (member_number(job, process) >= 0)
			snprintf(number, sizeof number, "%d", member_number(job, process));
		hl_page_put(page, HL_PLAIN, "  %7s  %-*s %10s ", number, (int)width, record->host,
		            peak_cell(process).text);
		finish_member(page, process);
	}
	hl_text_write_more(page, job->members.count, shown);
}

static void write_excess(struct hl_page *page, const struct hl_view *heavy, const struct hl_view *median)
{
	struct hl_query query = hl_text_query(page, HL_COST_HELD_BYTES, WHY_ROWS);
	char *heavy_name = hl_format("rank %d", heavy->id.rank),
	     *median_name = hl_format("rank %d", median->id.rank);
	const char *scope = hl_view_is_filtered(heavy) ? " (filtered)" : "";
	const char *estimated = hl_words_estimated(hl_view_is_sampled(heavy) || hl_view_is_sampled(median));
	struct hl_string_list caveats = { 0 };
	struct hl_excess excess;

	hl_excess_find(page->stacks, hl_view_heap(heavy), hl_view_heap(median), &query, &excess);
	if (excess.ranking.count || excess.ranking.others.count) {
		hl_page_wrap(page, HL_STRONG,
		             "Why %s is heavy: where it holds more at its peak than the median, %s%s%s",
		             heavy_name, median_name, scope, estimated);
		hl_text_write_rows(page, &excess.ranking,
		                   &(struct hl_columns){ .held = excess.held,
		                                         .headings = { "more", heavy_name, median_name } });
		hl_caveats_of(median, &caveats);
	} else {
		hl_page_wrap(page, HL_PLAIN, "At its peak, %s holds nowhere more than the median, %s%s%s.",
		             heavy_name, median_name, scope, estimated);
	}
	for (size_t i = 0; i < caveats.count; i++)
		hl_page_wrap(page, HL_WARNING, "  Of %s: %s", median_name, caveats.items[i]);
	hl_string_list_free(&caveats);
	hl_excess_free(&excess);
	free(median_name);
	free(heavy_name);
}

/* Without -n, a difference of under 1% is not worth the lines that it would take from the sections. */
static bool write_if_level(struct hl_page *page, const struct hl_view *heavy, const struct hl_view *median)
{
	int64_t peak = hl_view_heap(heavy)->total.of[HL_COST_HELD_BYTES];
	int64_t more = hl_sum(peak, -hl_view_heap(median)->total.of[HL_COST_HELD_BYTES]);

	if (page->options->text.rows >= 0 || more <= 0 || more >= peak / 100)
		return false;
	hl_page_wrap(page, HL_PLAIN,
	             "No rank is heavy: rank %d holds %s more than the median%s%s (-n shows where).",
	             heavy->id.rank, hl_size(more).text, hl_view_is_filtered(heavy) ? " (filtered)" : "",
	             hl_words_estimated(hl_view_is_sampled(heavy) || hl_view_is_sampled(median)));
	return true;
}

static void write_why(struct hl_page *page)
{
	struct hl_report *report = page->report;
	struct hl_subject *heavy = hl_view_subject_of(report, report->job.members.items[0]);
	struct hl_subject *median =
		report->job.median ? hl_view_subject_of(report, report->job.median) : NULL;

	hl_page_end(page);
	if (!median || !hl_view_open(report, heavy)->data || !hl_view_open(report, median)->data)
		hl_page_wrap(page, HL_PLAIN,
		             "To see why rank %d is the heaviest, it and another rank need profiles.",
		             heavy->new->record.rank);
	else if (!write_if_level(page, heavy->view, median->view))
		write_excess(page, heavy->view, median->view);
	hl_view_close(report, heavy);
	if (median)
		hl_view_close(report, median);
}

void hl_text_write_job(struct hl_page *page)
{
	const struct hl_report *report = page->report;

	write_counts(page);
	write_statistics(page, &report->job);
	if (!hl_run_find(&report->run, hl_process_is_import))
		write_hosts(page, &report->job, (size_t)report->options.top);
	write_members(page, &report->job, (size_t)report->options.top);
	if (report->job.by_rank)
		write_why(page);
	hl_text_write_runs(page);
	hl_page_end(page);
}
