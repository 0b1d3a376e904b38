#include "report/write/text.h"

#include "report/analyse/caveats.h"
#include "report/util/escape.h"
#include "report/util/figures.h"

enum { MAX_TITLE_WIDTH = 200, FIGURES_SIZE = 128 };

struct section {
	const char *title; /* NULL where it depends on how the process ended */
	enum hl_cost cost, second;
	struct hl_figure (*format)(int64_t);
	struct hl_figure (*format_second)(int64_t);
	const char *second_unit; /* in the singular */
};

static const struct section sections[] = {
	{ "Held at the peak", HL_COST_PEAK_BYTES, HL_COST_PEAK_BLOCKS, hl_size, hl_count, "block" },
	{ NULL, HL_COST_LEAKED_BYTES, HL_COST_LEAKED_BLOCKS, hl_size, hl_count, "block" },
	{ "Most calls", HL_COST_ALLOCS, HL_COST_ALLOCATED_BYTES, hl_count, hl_size, NULL },
	{ "Most temporaries (freed before the thread's next allocation)", HL_COST_TEMPORARY, HL_COST_ALLOCS,
	  hl_count, hl_count, "call" },
};

static const struct {
	const char *live, *leaks, *elapsed;
} wording[] = {
	[HL_FATE_EXITED] = { "Live at exit", "Leaks (live at exit, which is not always a fault)",
	                     "exited after" },
	[HL_FATE_RUNNING] = { "Live now", "Live now", "running for" },
	[HL_FATE_KILLED] = { "Live at death", "Live at death", "did not exit, last seen at" },
	[HL_FATE_REPLACED] = { "Live at exec", "Live at exec", "replaced by exec after" },
	[HL_FATE_UNKNOWN] = { "Last seen live", "Last seen live", "has not exited, last seen at" },
};

static enum hl_fate shown_fate(const struct hl_process *process)
{
	return process->merged && !process->record.complete ? HL_FATE_UNKNOWN : process->fate;
}

static void write_title(const struct hl_process *process, FILE *out)
{
	const struct hl_record *record = &process->record;
	char rank[32] = "", state[FIGURES_SIZE] = "never seen";

	if (process->merged) {
		hl_print_line(out, "Sum of %s process%s, each at its own peak",
		              hl_count((int64_t)process->merged).text, process->merged == 1 ? "" : "es");
		return;
	}
	char *title = hl_escape_unprintable(hl_process_title(process), MAX_TITLE_WIDTH);
	hl_print_line(out, "%s", title);
	free(title);
	if (record->rank >= 0)
		snprintf(rank, sizeof rank, "rank %d, ", record->rank);
	if (!process->never_seen)
		snprintf(state, sizeof state, "%s %s s", wording[process->fate].elapsed,
		         hl_seconds(record->elapsed_ns).text);
	hl_print_line(out, "  %spid %d on %s%s%s, %s", rank, record->pid, record->host,
	              *record->job ? ", job " : "", record->job, state);
}

static void write_rss(const struct hl_process *process, FILE *out)
{
	if (process->record.vmhwm_bytes < 0)
		fprintf(out, "  %-15s unknown\n", "Peak RSS (HWM)");
	else
		fprintf(out, "  %-15s %s%s\n", "Peak RSS (HWM)", process->rss_is_old ? "at least " : "",
		        hl_size(process->record.vmhwm_bytes).text);
}

static void write_totals(const struct hl_process *process, FILE *out)
{
	const struct hl_record *record = &process->record;
	const int64_t *total = process->details ? process->details->total.of : NULL;

	if (!hl_process_has_figures(process)) {
		fprintf(out, "  %-15s %s\n", "Peak heap", process->never_seen ? "unknown" : "under 16 MiB");
		return;
	}
	fprintf(out, "  %-15s %s", "Peak heap", hl_size((int64_t)record->peak_bytes).text);
	if (!process->merged)
		fprintf(out, " at %s s", hl_seconds(record->peak_time_ns).text);
	fprintf(out, "\n  %-15s %s", wording[shown_fate(process)].live,
	        hl_size((int64_t)record->live_bytes).text);
	if (process->profile.stale) /* these would be older than the figures beside them */
		total = NULL;
	if (total && total[HL_COST_LEAKED_BLOCKS] > 0)
		fprintf(out, " in %s block%s", hl_count(total[HL_COST_LEAKED_BLOCKS]).text,
		        hl_plural(total[HL_COST_LEAKED_BLOCKS]));
	fprintf(out, "\n  %-15s %s allocs, %s frees", "Calls", hl_count((int64_t)record->allocs).text,
	        hl_count((int64_t)record->frees).text);
	if (total)
		fprintf(out, ", %s temporary\n  %-15s %s%s in all, for %s requested",
		        hl_count(total[HL_COST_TEMPORARY]).text, "Allocated",
		        process->lacks_profiles ? "at least " : "",
		        hl_size(total[HL_COST_ALLOCATED_BYTES]).text,
		        hl_size(total[HL_COST_REQUESTED_BYTES]).text);
	fputc('\n', out);
}

static void write_caveats(const struct hl_process *process, FILE *out)
{
	struct hl_notes notes = { 0 };

	hl_caveats_of(process, &notes);
	if (!process->details && process->bad_profile) {
		hl_notes_add(&notes, "There are no call stacks: its profile cannot be read.");
	} else if (!process->details && !process->never_seen) {
		hl_notes_add(&notes, "There are no call stacks: the record has no profile beside it. The run "
		                     "had --summary-only, or was");
		hl_notes_add(&notes, "preloaded by hand without HEAPLINE_STACK_ENABLED=true, or could not "
		                     "write one: see its stderr.");
	}
	if (notes.count)
		fputc('\n', out);
	for (size_t i = 0; i < notes.count; i++)
		hl_print_line(out, "%s", notes.items[i]);
	hl_notes_free(&notes);
}

static void write_section(const struct hl_process *process, struct hl_blame *blame,
                          const struct section *section, FILE *out)
{
	int64_t total = process->details->total.of[section->cost];
	struct hl_ranking ranking;
	char figures[FIGURES_SIZE], second[FIGURES_SIZE / 2];

	hl_blame_rank(blame, section->cost, &ranking);
	fprintf(out, "\n%s%s\n", section->title ? section->title : wording[shown_fate(process)].leaks,
	        ranking.count ? "" : ": none");
	for (size_t i = 0; i < ranking.count; i++) {
		const int64_t *of = ranking.rows[i].costs.of;
		const char *unit = section->second_unit;
		snprintf(second, sizeof second, "%s%s%s%s", section->format_second(of[section->second]).text,
		         unit ? " " : "", unit ? unit : "", unit ? hl_plural(of[section->second]) : "");
		if (process->lacks_profiles && !of[section->second]) /* a record does not tell */
			*second = '\0';
		snprintf(figures, sizeof figures, "%12s %6s %16s", section->format(of[section->cost]).text,
		         hl_share(of[section->cost], total).text, second);
		hl_text_write_row(&ranking.rows[i], figures, out);
	}
	snprintf(figures, sizeof figures, "%12s %6s %16s", section->format(ranking.other_cost).text,
	         hl_share(ranking.other_cost, total).text, "");
	hl_text_write_others(&ranking, figures, out);
}

void hl_text_write_process(struct hl_report *report, struct hl_process *process, bool brief, FILE *out)
{
	hl_report_load(report, process);
	write_title(process, out);
	write_totals(process, out);
	write_rss(process, out);
	write_caveats(process, out);
	if (!process->details)
		return;
	struct hl_blame *blame = hl_blame_new(&report->stacks, process->details);
	for (size_t i = 0; i < (brief ? 1 : HL_COUNT_OF(sections)); i++)
		write_section(process, blame, &sections[i], out);
	hl_blame_free(blame);
}
