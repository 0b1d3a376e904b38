/* The title and the totals of a view. */
#include "report/write/text/text.h"

#include "report/model/totals.h"
#include "report/util/escape.h"

#include <string.h>
#include <time.h>

enum { MAX_TITLE_WIDTH = 200, TABLE_WIDTH = 68 };

/* The date reveals a record that an earlier run left behind. */
static void append_start(char **line, uint64_t unix_ns)
{
	time_t start = (time_t)(unix_ns / 1000000000);
	struct tm parts;
	char date[32];

	if (start && localtime_r(&start, &parts) && strftime(date, sizeof date, "%F %R", &parts))
		hl_append(line, " (began %s)", date);
}

static void append_origin(char **line, const struct hl_view *view)
{
	hl_append(line, "%s from %s", view->importer->name, hl_process_path(view->process));
	if (view->id.pid >= 0)
		hl_append(line, ", pid %d", view->id.pid);
	if (view->elapsed_ns)
		hl_append(line, ", %s %s s", view->is_complete ? "ended after" : "read up to",
		          hl_seconds(view->elapsed_ns).text);
}

static void append_end(char **line, const struct hl_view *view)
{
	char *phrase = hl_end_phrase(view->process);

	hl_append(line, "pid %d on %s%s%s, ", view->id.pid, view->id.host, *view->id.job ? ", job " : "",
	          view->id.job);
	if (view->process->never_seen)
		hl_append(line, "never seen");
	else
		hl_append(line, "%s %s s", phrase, hl_seconds(view->elapsed_ns).text);
	free(phrase);
}

void hl_text_write_title(struct hl_page *page, const struct hl_view *view, const char *prefix)
{
	if (view->scope == HL_OF_NOTHING) {
		hl_page_wrap(page, HL_STRONG, "%snone", prefix);
		return;
	}
	if (view->scope == HL_OF_SUM) {
		hl_page_wrap(page, HL_STRONG, "%sSum of %s process%s%s", prefix,
		             hl_count((int64_t)view->sum_count).text, view->sum_count == 1 ? "" : "es",
		             hl_view_is_moment(view) ? "" : ", each at its own peak");
		return;
	}

	char *title = hl_escape_unprintable(view->labels.title, MAX_TITLE_WIDTH);
	char *line = view->id.rank >= 0 ? hl_format("rank %d, ", view->id.rank) : hl_copy("");
	hl_page_cut(page, HL_STRONG, "%s%s", prefix, title);
	if (view->importer)
		append_origin(&line, view);
	else
		append_end(&line, view);
	append_start(&line, view->start_unix_ns);
	hl_page_put(page, HL_PLAIN, "  ");
	hl_page_wrap(page, HL_PLAIN, "%s", line);
	free(line);
	free(title);
}

/* Takes the text over. */
static void write_total(struct hl_page *page, const char *label, enum hl_style style, char *text)
{
	hl_page_label(page, label);
	hl_page_wrap(page, style, "%s", text);
	free(text);
}

/* To be freed. */
static char *size_of(const struct hl_total *total)
{
	return total->value < 0 ? hl_copy("unknown")
	                        : hl_format("%s%s", total->is_lower_bound ? "at least " : "",
	                                    hl_size(total->value).text);
}

static void write_peak(struct hl_page *page, const struct hl_view *view, const struct hl_total *peak)
{
	bool is_small = !view->quality.has_figures && !view->process->never_seen;
	char *text = is_small ? hl_copy("under 16 MiB") : size_of(peak);

	if (peak->value >= 0 && view->process)
		hl_append(&text, " at %s s", hl_seconds(view->held_ns).text);
	write_total(page, "Peak heap", peak->value < 0 ? HL_PLAIN : HL_ACCENT, text);
}

static void write_own_totals(struct hl_page *page, const struct hl_view *view, const struct hl_total *of)
{
	const struct hl_total *blocks = &of[HL_TOTAL_LIVE_BLOCKS], *suppressed = &of[HL_TOTAL_SUPPRESSED];

	if (of[HL_TOTAL_PEAK].is_shown)
		write_peak(page, view, &of[HL_TOTAL_PEAK]);
	if (of[HL_TOTAL_LIVE].is_shown) {
		char *text = size_of(&of[HL_TOTAL_LIVE]);
		if (blocks->is_shown)
			hl_append(&text, " in %s block%s", hl_count(blocks->value).text,
			          hl_plural(blocks->value));
		if (suppressed->is_shown)
			hl_append(&text, ", of which %s suppressed%s", hl_size(suppressed->value).text,
			          hl_words_estimated(hl_view_is_sampled(view)));
		write_total(page, view->labels.live, HL_PLAIN, text);
	}
	if (of[HL_TOTAL_ALLOCS].is_shown) {
		char *text = hl_format("%s allocs, %s frees", hl_count(of[HL_TOTAL_ALLOCS].value).text,
		                       hl_count(of[HL_TOTAL_FREES].value).text);
		if (of[HL_TOTAL_TEMPORARY].is_shown)
			hl_append(&text, ", %s temporary", hl_count(of[HL_TOTAL_TEMPORARY].value).text);
		write_total(page, "Calls", HL_PLAIN, text);
	}
	if (of[HL_TOTAL_ALLOCATED].is_shown) {
		char *text = size_of(&of[HL_TOTAL_ALLOCATED]);
		hl_append(&text, " in all");
		if (of[HL_TOTAL_REQUESTED].is_shown)
			hl_append(&text, ", for %s requested", hl_size(of[HL_TOTAL_REQUESTED].value).text);
		write_total(page, "Allocated", HL_PLAIN, text);
	}
	if (of[HL_TOTAL_PEAK_RSS].is_shown)
		write_total(page, "Peak RSS (HWM)", HL_PLAIN, size_of(&of[HL_TOTAL_PEAK_RSS]));
}

static void write_change(struct hl_page *page, const char *label, const struct hl_total *total)
{
	struct hl_figure (*format)(int64_t) = total->is_bytes ? hl_size : hl_count, unknown = { "?" };
	int64_t old = total->old, new = total->value, change = old < 0 || new < 0 ? 0 : new - old;
	struct hl_figure before = old < 0 ? unknown : format(old), after = new < 0 ? unknown : format(new);
	struct hl_figure signed_change =
		old < 0 || new < 0 ? unknown : (total->is_bytes ? hl_size_change : hl_count_change)(change);
	enum hl_style style = change > 0 ? HL_BAD : change < 0 ? HL_GOOD : HL_PLAIN;

	hl_page_label(page, label);
	if (page->terminal.width < TABLE_WIDTH) {
		hl_page_wrap(page, style, "%s to %s: %s", before.text, after.text, signed_change.text);
		return;
	}
	hl_page_put(page, HL_PLAIN, "%12s %12s ", before.text, after.text);
	hl_page_put(page, style, "%12s", signed_change.text);
	if (change && old > 0)
		hl_page_put(page, style, "  %s%s", change > 0 ? "+" : "", hl_share(change, old).text);
	hl_page_end(page);
}

static void write_changes(struct hl_page *page, const struct hl_view *view, const struct hl_total *of)
{
	bool is_interval = view->comparison == HL_COMPARES_MOMENTS;
	const char *const labels[HL_TOTAL_COUNT] = {
		[HL_TOTAL_PEAK] = "Peak heap",
		[HL_TOTAL_LIVE] = is_interval ? "Live" : view->labels.live,
		[HL_TOTAL_SUPPRESSED] = hl_view_is_sampled(view) ? "  suppr. (est.)" : "  suppressed",
		[HL_TOTAL_ALLOCS] = "Allocs",
		[HL_TOTAL_TEMPORARY] = "Temporary",
		[HL_TOTAL_ALLOCATED] = "Allocated",
		[HL_TOTAL_PEAK_RSS] = "Peak RSS (HWM)",
	};

	if (page->terminal.width >= TABLE_WIDTH) {
		hl_page_label(page, "");
		hl_page_cut(page, HL_FAINT, "%12s %12s %12s", is_interval ? "from" : "old",
		            is_interval ? "to" : "new", "change");
	}
	for (int id = 0; id < HL_TOTAL_COUNT; id++)
		if (of[id].is_shown)
			write_change(page, labels[id], &of[id]);
}

void hl_text_write_filter(struct hl_page *page, const struct hl_view *view)
{
	static const struct {
		enum hl_cost cost;
		const char *words;
	} parts[] = { { HL_COST_HELD_BYTES, "of the peak" },
		      { HL_COST_LIVE_BYTES, "of what is live" },
		      { HL_COST_ALLOCS, "of the calls" } };
	char *text = hl_filter_describe(&page->options->filter);
	const struct hl_site_table *heap = hl_view_heap(view);
	const char *separator = "";

	hl_page_label(page, "Filtered");
	hl_page_wrap(page, HL_WARNING, "the rows below have only %s", text);
	*text = '\0';
	for (size_t i = 0; i < HL_COUNT_OF(parts); i++) {
		int64_t kept = heap->total.of[parts[i].cost], all = heap->unfiltered.of[parts[i].cost];
		if (!hl_sites_know(heap, parts[i].cost) ||
		    (parts[i].cost == HL_COST_HELD_BYTES && hl_view_is_moment(view)))
			continue;
		hl_append(&text, "%s%s", separator, hl_view_format(view, parts[i].cost, kept).text);
		if (!view->comparison && all > 0)
			hl_append(&text, " (%s)", hl_share(kept, all).text);
		hl_append(&text, " %s", parts[i].words);
		separator = ", ";
	}
	hl_append(&text, "%s", hl_words_estimated(heap->is_sampled));
	write_total(page, "Their part", HL_WARNING, text);
	if (!view->comparison && view->own_peak.high > heap->total.of[HL_COST_HELD_BYTES]) {
		text = hl_metric_range(HL_METRIC_PEAK, view->own_peak);
		hl_append(&text, ", at any time%s", hl_words_estimated(heap->is_sampled));
		write_total(page, "Their own peak", HL_WARNING, text);
	}
}

void hl_text_write_totals(struct hl_page *page, const struct hl_view *view)
{
	bool has_old_run = view->comparison == HL_COMPARES_RUNS;
	struct hl_totals totals = hl_totals_of(view);

	if (has_old_run)
		hl_text_write_title(page, view->old, "Old: ");
	hl_text_write_title(page, view, has_old_run ? "New: " : "");
	hl_text_write_moments(page, view);
	if (view->old)
		write_changes(page, view, totals.of);
	else
		write_own_totals(page, view, totals.of);
	hl_text_write_python(page, view);
	if (view->labels.difference)
		write_total(page, "Rows show", HL_PLAIN, hl_copy(view->labels.difference));
	if (hl_view_is_filtered(view))
		hl_text_write_filter(page, view);
}
