#include "report/write/text.h"

#include "report/analyse/caveats.h"
#include "report/analyse/excess.h"
#include "report/util/escape.h"
#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

enum { MAX_COMMAND_WIDTH = 60 };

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

static void write_counts(const struct hl_report *report, FILE *out)
{
	const struct hl_job_summary *job = &report->job;
	int64_t fates[HL_FATE_UNKNOWN + 1] = { 0 }, unseen = 0;

	fprintf(out, "%s %s", hl_count((int64_t)job->members.count).text,
	        members_word(job, job->members.count));
	if (report->run.processes.count > job->members.count)
		fprintf(out, " (%s processes)", hl_count((int64_t)report->run.processes.count).text);
	fprintf(out, " on %s node%s, longest run %s s\n", hl_count((int64_t)job->hosts.count).text,
	        hl_plural((int64_t)job->hosts.count), hl_seconds(job->longest_ns).text);
	for (size_t i = 0; i < report->run.processes.count; i++) {
		if (report->run.processes.items[i].never_seen)
			unseen++;
		else
			fates[report->run.processes.items[i].fate]++;
	}
	if (unseen)
		fprintf(out, "  %-15s %s\n", "Never seen", hl_count(unseen).text);
	if (fates[HL_FATE_REPLACED])
		fprintf(out, "  %-15s %s\n", "Ended by exec", hl_count(fates[HL_FATE_REPLACED]).text);
	if (fates[HL_FATE_RUNNING])
		fprintf(out, "  %-15s %s\n", "Still running", hl_count(fates[HL_FATE_RUNNING]).text);
	if (fates[HL_FATE_KILLED] + fates[HL_FATE_UNKNOWN])
		fprintf(out, "  %-15s %s\n", "Did not exit",
		        hl_count(fates[HL_FATE_KILLED] + fates[HL_FATE_UNKNOWN]).text);
}

static void write_statistics(const struct hl_job_summary *job, FILE *out)
{
	const struct hl_process *heaviest = job->members.items[0];
	int64_t children = (int64_t)(job->members.count - job->counted), blank = 0;

	for (size_t i = 0; i < job->counted; i++)
		blank += !hl_process_has_figures(job->members.items[i]);
	hl_print_line(out, "  %-15s %s, %s %d on %s at %s s", "Highest peak",
	              hl_size((int64_t)heaviest->record.peak_bytes).text, job->by_rank ? "rank" : "pid",
	              member_number(job, heaviest), heaviest->record.host,
	              hl_seconds(heaviest->record.peak_time_ns).text);
	fprintf(out, "  %-15s %s\n", "Median peak", hl_size(job->median_bytes).text);
	fprintf(out, "  %-15s %s\n", "Minimum peak", hl_size(job->minimum_bytes).text);
	if (job->imbalance > 0)
		fprintf(out, "  %-15s %.2f (max / mean)\n", "Imbalance", job->imbalance);
	if (blank)
		fprintf(out, "  These figures may be too low: the peak of %s %s is not known.\n",
		        hl_count(blank).text, members_word(job, (size_t)blank));
	if (children)
		fprintf(out,
		        "  Left out of these figures: %s forked child%s with little but an inherited heap.\n",
		        hl_count(children).text, children == 1 ? "" : "ren");
}

static void write_rest(size_t count, size_t shown, FILE *out)
{
	if (count > shown)
		fprintf(out, "  and %s more (--top N, --all)\n", hl_count((int64_t)(count - shown)).text);
}

static void write_hosts(const struct hl_job_summary *job, size_t top, FILE *out)
{
	size_t shown = MIN(top, job->hosts.count), width = 0;
	bool bound = true;

	for (size_t i = 0; i < shown; i++)
		width = MAX(width, strlen(job->hosts.items[i].name));
	for (size_t i = 0; i < job->hosts.count; i++)
		bound &= !job->hosts.items[i].unknown_vmhwm && !job->hosts.items[i].old_vmhwm;
	fprintf(out, "\nSum of VmHWM per node, %sto compare with Slurm's --mem\n",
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
		hl_print_line(out, "  %-*s %*s  %s process%s%s", (int)width, host->name, bound ? 11 : 20, sum,
		              hl_count(host->processes).text, host->processes == 1 ? "" : "es", unknown);
	}
	write_rest(job->hosts.count, shown, out);
}

static struct hl_figure peak_cell(const struct hl_process *process)
{
	if (hl_process_awaits_snapshot(process))
		return (struct hl_figure){ "<16 MiB" };
	return hl_size(process->never_seen ? -1 : (int64_t)process->record.peak_bytes);
}

static void write_members(const struct hl_job_summary *job, size_t top, FILE *out)
{
	size_t shown = MIN(top, job->members.count), width = strlen("host");

	for (size_t i = 0; i < shown; i++)
		width = MAX(width, strlen(job->members.items[i]->record.host));
	fprintf(out, "\nTop %s by peak heap (details: --%s N)\n", members_word(job, 2),
	        job->by_rank ? "rank" : "pid");
	fprintf(out, "  %7s  %-*s %11s %11s %11s %10s  %-8s  %s\n", job->by_rank ? "rank" : "pid", (int)width,
	        "host", "peak", "at", "VmHWM", "heap/VmHWM", "state", "command");
	for (size_t i = 0; i < shown; i++) {
		const struct hl_process *process = job->members.items[i];
		const struct hl_record *record = &process->record;
		char *command = hl_escape_unprintable(hl_process_title(process), MAX_COMMAND_WIDTH);
		bool has_figures = hl_process_has_figures(process);
		char vmhwm[48];
		snprintf(vmhwm, sizeof vmhwm, "%s%s",
		         process->rss_is_old && record->vmhwm_bytes >= 0 ? ">=" : "",
		         hl_size(record->vmhwm_bytes).text);
		hl_print_line(out, "  %7d  %-*s %11s %9s s %11s %10s  %-8s  %s%s",
		              member_number(job, process), (int)width, record->host, peak_cell(process).text,
		              has_figures ? hl_seconds(record->peak_time_ns).text : "?", vmhwm,
		              has_figures && !process->rss_is_old
		                      ? hl_share((int64_t)record->peak_bytes, record->vmhwm_bytes).text
		                      : "?",
		              hl_fate_name(process->fate), command,
		              process->profile.flags & HL_FLAG_FORKED ? " (forked)" : "");
		free(command);
	}
	write_rest(job->members.count, shown, out);
}

static void write_excess(const struct hl_excess *excess, FILE *out)
{
	const struct hl_ranking *ranking = &excess->ranking;
	char figures[128];

	for (size_t i = 0; i < ranking->count; i++) {
		int64_t more = ranking->rows[i].costs.of[HL_COST_PEAK_BYTES];
		snprintf(figures, sizeof figures, "%12s %11s %11s", hl_size(more).text,
		         hl_size(excess->held[i]).text, hl_size(hl_sum(excess->held[i], -more)).text);
		hl_text_write_row(&ranking->rows[i], figures, out);
	}
	snprintf(figures, sizeof figures, "%12s %11s %11s", hl_size(ranking->other_cost).text, "", "");
	hl_text_write_others(ranking, figures, out);
}

static void write_why(struct hl_report *report, FILE *out)
{
	struct hl_process *heavy = report->job.members.items[0], *median = report->job.median;
	struct hl_notes caveats = { 0 };
	struct hl_excess excess;
	char heavy_name[32], median_name[32];

	hl_report_load(report, heavy);
	if (median)
		hl_report_load(report, median);
	if (!heavy->details || !median || !median->details) {
		fprintf(out, "\nTo see why rank %d is the heaviest, it and another rank need profiles.\n",
		        heavy->record.rank);
		return;
	}
	snprintf(heavy_name, sizeof heavy_name, "rank %d", heavy->record.rank);
	snprintf(median_name, sizeof median_name, "rank %d", median->record.rank);
	hl_excess_find(&report->stacks, heavy->details, median->details, &excess);
	if (!excess.ranking.count) {
		fprintf(out, "\nAt its peak, %s holds nowhere more than the median, %s.\n", heavy_name,
		        median_name);
		return;
	}
	fprintf(out, "\nWhy %s is heavy: where it holds more at its peak than the median, %s\n", heavy_name,
	        median_name);
	fprintf(out, "%12s %11s %11s\n", "more", heavy_name, median_name);
	write_excess(&excess, out);
	hl_caveats_of(median, &caveats);
	for (size_t i = 0; i < caveats.count; i++)
		hl_print_line(out, "  Of %s: %s", median_name, caveats.items[i]);
	hl_notes_free(&caveats);
}

void hl_text_write_job(struct hl_report *report, FILE *out)
{
	write_counts(report, out);
	write_statistics(&report->job, out);
	write_hosts(&report->job, report->options.top, out);
	write_members(&report->job, report->options.top, out);
	if (report->job.by_rank)
		write_why(report, out);
	fputc('\n', out);
}
