/* With an old run and several processes: whose peak changed most. */
#include "report/write/text/run.h"

#include <sys/param.h>

static int64_t peak_of(const struct hl_process *side)
{
	return side ? hl_process_weight(side) : 0;
}

static int64_t change_of(const struct hl_subject *pair)
{
	return peak_of(pair->new) - peak_of(pair->old);
}

static int most_changed_first(const void *left, const void *right)
{
	const struct hl_subject *a = *(const struct hl_subject *const *)left,
				*b = *(const struct hl_subject *const *)right;
	int64_t a_change = llabs(change_of(a)), b_change = llabs(change_of(b));

	return a_change != b_change ? HL_COMPARE(b_change, a_change) : HL_COMPARE(a, b);
}

static bool is_unknown(const struct hl_process *side)
{
	return side && (!hl_process_has_figures(side) || !hl_process_knows(side, HL_COST_HELD_BYTES));
}

static struct hl_figure peak_cell(const struct hl_process *side)
{
	if (side && hl_process_pages(side))
		return hl_phrase("~%s", hl_size(peak_of(side)).text);
	return side ? hl_size(is_unknown(side) ? -1 : peak_of(side)) : (struct hl_figure){ "none" };
}

static void write_pair(struct hl_printer *out, const struct hl_subject *pair, bool by_rank)
{
	const struct hl_process *shown = pair->new ? pair->new : pair->old;
	int number = by_rank ? shown->record.rank : pair->new ? shown->record.pid : -1;

	hl_print_cut(
		out, HL_PLAIN, "  %7s %11s %11s %11s  %s", number < 0 ? "-" : hl_phrase("%d", number).text,
		peak_cell(pair->old).text, peak_cell(pair->new).text,
		is_unknown(pair->old) || is_unknown(pair->new) ? "?" : hl_size_change(change_of(pair)).text,
		shown->importer ? hl_process_path(shown) : hl_process_title(shown));
}

void hl_text_write_pairs(struct hl_printer *out, const struct hl_report *report)
{
	const char *number = report->job.by_rank ? "rank" : "pid";
	size_t count = report->subjects.count, shown = MIN(count, (size_t)report->options.top);
	HL_ARRAY(const struct hl_subject *) pairs = { 0 };

	for (size_t i = 0; i < count; i++)
		HL_PUSH(pairs, &report->subjects.items[i]);
	HL_SORT(pairs, most_changed_first);
	hl_print_wrap(out, HL_STRONG, "Peak heap of each process%s, %s old and %s new (details: %s, --merge)",
	              report->job.has_pages || report->baseline_job.has_pages ? " (~ with estimated pages)"
	                                                                      : "",
	              hl_count((int64_t)report->baseline.processes.count).text,
	              hl_count((int64_t)report->run.processes.count).text, hl_text_way_to_select(report));
	hl_print_cut(out, HL_FAINT, "  %7s %11s %11s %11s  %s", number, "old", "new", "change", "command");
	for (size_t i = 0; i < shown; i++)
		write_pair(out, pairs.items[i], report->job.by_rank);
	hl_print_more(out, count, shown, HL_SEE_TOP);
	hl_print_end(out);
	free(pairs.items);
}
