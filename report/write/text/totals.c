/* The title and the totals of a view. */
#include "report/write/text/text.h"

#include "report/util/escape.h"

#include <string.h>
#include <time.h>

enum { MAX_TITLE_WIDTH = 200, TABLE_WIDTH = 68 };

/* It shows a record that an earlier run left behind for what it is. */
static void append_start(char **line, uint64_t unix_ns)
{
	time_t start = (time_t)(unix_ns / 1000000000);
	struct tm parts;
	char date[32];

	if (start && localtime_r(&start, &parts) && strftime(date, sizeof date, "%F %R", &parts))
		hl_append(line, " (began %s)", date);
}

static void append_origin(char **line, const struct hl_process *view)
{
	const struct hl_record *record = &view->record;

	hl_append(line, "%s from %s", view->importer->name, hl_process_path(view));
	if (record->pid >= 0)
		hl_append(line, ", pid %d", record->pid);
	if (record->elapsed_ns)
		hl_append(line, ", %s %s s", record->complete ? "ended after" : "read up to",
		          hl_seconds(record->elapsed_ns).text);
}

static void append_exit_state(char **line, const struct hl_process *view)
{
	const struct hl_record *record = &view->record;
	char *phrase = hl_end_phrase(view);

	hl_append(line, "pid %d on %s%s%s, ", record->pid, record->host, *record->job ? ", job " : "",
	          record->job);
	if (view->never_seen)
		hl_append(line, "never seen");
	else
		hl_append(line, "%s %s s", phrase, hl_seconds(record->elapsed_ns).text);
	free(phrase);
}

void hl_text_write_title(struct hl_page *page, const struct hl_process *view, const char *prefix)
{
	const struct hl_record *record = &view->record;

	if (view->absent) {
		hl_page_wrap(page, HL_STRONG, "%snone", prefix);
		return;
	}
	if (view->merged) {
		hl_page_wrap(page, HL_STRONG, "%sSum of %s process%s%s", prefix,
		             hl_count((int64_t)view->merged).text, view->merged == 1 ? "" : "es",
		             view->at.asked.kind ? "" : ", each at its own peak");
		return;
	}
	char *title = hl_escape_unprintable(hl_process_title(view), MAX_TITLE_WIDTH);
	char *line = record->rank >= 0 ? hl_format("rank %d, ", record->rank) : hl_copy("");
	hl_page_cut(page, HL_STRONG, "%s%s", prefix, title);
	if (view->importer)
		append_origin(&line, view);
	else
		append_exit_state(&line, view);
	append_start(&line, view->profile.start_unix_ns);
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

/* Whether the sites add up to this figure of the whole process. */
static bool sites_tell(const struct hl_process *view, enum hl_cost cost)
{
	return view->details && !view->profile.stale && hl_details_know(view->details, cost);
}

static int64_t whole(const struct hl_details *details, enum hl_cost cost)
{
	return hl_details_whole(details).of[cost];
}

static void write_live(struct hl_page *page, const struct hl_process *view, bool with_sites)
{
	char *text = hl_copy(hl_process_knows(view, HL_COST_LEAKED_BYTES)
	                             ? hl_size((int64_t)view->record.live_bytes).text
	                             : "unknown");

	if (with_sites && sites_tell(view, HL_COST_LEAKED_BLOCKS)) {
		int64_t blocks = whole(view->details, HL_COST_LEAKED_BLOCKS);
		int64_t hidden = hl_details_suppressed(view->details).of[HL_COST_LEAKED_BYTES];
		if (blocks > 0)
			hl_append(&text, " in %s block%s", hl_count(blocks).text, hl_plural(blocks));
		if (hidden && !view->details->filter.applied)
			hl_append(&text, ", of which %s suppressed%s", hl_size(hidden).text,
			          hl_words_estimated(view->details->is_sampled));
	}
	write_total(page, hl_words_live(view), HL_PLAIN, text);
}

static void write_heap(struct hl_page *page, const struct hl_process *view)
{
	const struct hl_record *record = &view->record;
	bool with_sites = view->details && !view->details->difference;

	if (!hl_process_knows(view, HL_COST_PEAK_BYTES))
		write_total(page, "Peak heap", HL_PLAIN, hl_copy("unknown"));
	else if (!view->at.asked.kind)
		write_total(page, "Peak heap", HL_ACCENT,
		            view->merged ? hl_copy(hl_size((int64_t)record->peak_bytes).text)
		                         : hl_format("%s at %s s", hl_size((int64_t)record->peak_bytes).text,
		                                     hl_seconds(record->peak_time_ns).text));
	write_live(page, view, with_sites);
	if (view->at.asked.kind == HL_WHEN_PEAK)
		return;
	char *text = hl_format("%s allocs, %s frees", hl_count((int64_t)record->allocs).text,
	                       hl_count((int64_t)record->frees).text);
	if (with_sites && sites_tell(view, HL_COST_TEMPORARY))
		hl_append(&text, ", %s temporary", hl_count(whole(view->details, HL_COST_TEMPORARY)).text);
	write_total(page, "Calls", HL_PLAIN, text);
	if (!with_sites || !sites_tell(view, HL_COST_ALLOCATED_BYTES))
		return;
	text = hl_format("%s%s in all", view->lacks_profiles ? "at least " : "",
	                 hl_size(whole(view->details, HL_COST_ALLOCATED_BYTES)).text);
	if (sites_tell(view, HL_COST_REQUESTED_BYTES) && !view->has_requested_sizes)
		hl_append(&text, ", for %s requested",
		          hl_size(whole(view->details, HL_COST_REQUESTED_BYTES)).text);
	write_total(page, "Allocated", HL_PLAIN, text);
}

static void write_own_totals(struct hl_page *page, const struct hl_process *view)
{
	int64_t vmhwm = view->record.vmhwm_bytes;

	if (hl_process_has_figures(view))
		write_heap(page, view);
	else
		write_total(page, "Peak heap", HL_PLAIN,
		            hl_copy(view->never_seen ? "unknown" : "under 16 MiB"));
	if (!view->at.asked.kind)
		write_total(page, "Peak RSS (HWM)", HL_PLAIN,
		            vmhwm < 0 ? hl_copy("unknown")
		                      : hl_format("%s%s", view->rss_is_old ? "at least " : "",
		                                  hl_size(vmhwm).text));
}

/* A figure below 0 is unknown. `cost` tells sizes from counts. */
static void write_change(struct hl_page *page, const char *label, enum hl_cost cost, int64_t old, int64_t new)
{
	struct hl_figure unknown = { "?" };
	struct hl_figure before = old < 0 ? unknown : hl_words_figure(cost, old, false);
	struct hl_figure after = new < 0 ? unknown : hl_words_figure(cost, new, false);
	int64_t change = old < 0 || new < 0 ? 0 : new - old;
	enum hl_style style = change > 0 ? HL_BAD : change < 0 ? HL_GOOD : HL_PLAIN;
	struct hl_figure signed_change = old < 0 || new < 0 ? unknown : hl_words_figure(cost, change, true);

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

static int64_t recorded(const struct hl_process *side, enum hl_cost cost, uint64_t figure)
{
	return hl_process_has_figures(side) && hl_process_knows(side, cost) ? (int64_t)figure : -1;
}

static int64_t final_vmhwm(const struct hl_process *side)
{
	return side->rss_is_old ? -1 : side->record.vmhwm_bytes;
}

static void write_change_of_sites(struct hl_page *page, const struct hl_process *view, const char *label,
                                  enum hl_cost cost)
{
	const struct hl_process *old = view->baseline;

	if (sites_tell(view, cost) && sites_tell(old, cost) && !view->lacks_profiles && !old->lacks_profiles)
		write_change(page, label, cost, whole(old->details, cost),
		             hl_sum(whole(old->details, cost), whole(view->details, cost)));
}

static void write_changes(struct hl_page *page, const struct hl_process *view)
{
	const struct hl_process *old = view->baseline;

	if (page->terminal.width >= TABLE_WIDTH) {
		hl_page_label(page, "");
		hl_page_cut(page, HL_FAINT, "%12s %12s %12s", view->is_interval ? "from" : "old",
		            view->is_interval ? "to" : "new", "change");
	}
	if (!view->at.asked.kind)
		write_change(page, "Peak heap", HL_COST_PEAK_BYTES,
		             recorded(old, HL_COST_PEAK_BYTES, old->record.peak_bytes),
		             recorded(view, HL_COST_PEAK_BYTES, view->record.peak_bytes));
	write_change(page, view->is_interval ? "Live" : hl_words_live(view), HL_COST_LEAKED_BYTES,
	             recorded(old, HL_COST_LEAKED_BYTES, old->record.live_bytes),
	             recorded(view, HL_COST_LEAKED_BYTES, view->record.live_bytes));
	if (view->details && (view->details->suppressed || old->details->suppressed) &&
	    hl_details_know(view->details, HL_COST_LEAKED_BYTES) && !view->details->filter.applied) {
		int64_t hidden = hl_details_suppressed(old->details).of[HL_COST_LEAKED_BYTES];
		write_change(page, view->details->is_sampled ? "  suppr. (est.)" : "  suppressed",
		             HL_COST_LEAKED_BYTES, hidden,
		             hl_sum(hidden, hl_details_suppressed(view->details).of[HL_COST_LEAKED_BYTES]));
	}
	if (view->at.asked.kind == HL_WHEN_PEAK || old->at.asked.kind == HL_WHEN_PEAK)
		return;
	write_change(page, "Allocs", HL_COST_ALLOCS, recorded(old, HL_COST_ALLOCS, old->record.allocs),
	             recorded(view, HL_COST_ALLOCS, view->record.allocs));
	write_change_of_sites(page, view, "Temporary", HL_COST_TEMPORARY);
	write_change_of_sites(page, view, "Allocated", HL_COST_ALLOCATED_BYTES);
	if (!view->at.asked.kind)
		write_change(page, "Peak RSS (HWM)", HL_COST_PEAK_BYTES, final_vmhwm(old), final_vmhwm(view));
}

void hl_text_write_filter(struct hl_page *page, const struct hl_details *details)
{
	static const struct {
		enum hl_cost cost;
		const char *words;
	} parts[] = { { HL_COST_PEAK_BYTES, "of the peak" },
		      { HL_COST_LEAKED_BYTES, "of what is live" },
		      { HL_COST_ALLOCS, "of the calls" } };
	char *text = hl_filter_describe(&page->report->options.filter);
	const char *separator = "";

	hl_page_label(page, "Filtered");
	hl_page_wrap(page, HL_WARNING, "the rows below have only %s", text);
	*text = '\0';
	for (size_t i = 0; i < HL_COUNT_OF(parts); i++) {
		int64_t kept = details->total.of[parts[i].cost],
			all = details->filter.whole.of[parts[i].cost];
		if (!hl_details_know(details, parts[i].cost) ||
		    (parts[i].cost == HL_COST_PEAK_BYTES && hl_options_want_moments(&page->report->options)))
			continue;
		hl_append(&text, "%s%s", separator,
		          hl_words_figure(parts[i].cost, kept, details->difference).text);
		if (!details->difference && all > 0)
			hl_append(&text, " (%s)", hl_share(kept, all).text);
		hl_append(&text, " %s", parts[i].words);
		separator = ", ";
	}
	hl_append(&text, "%s", hl_words_estimated(details->is_sampled));
	write_total(page, "Their part", HL_WARNING, text);
	if (!details->difference && details->filter.own_peak.high > details->total.of[HL_COST_PEAK_BYTES]) {
		text = hl_gauge_range(HL_GAUGE_PEAK, details->filter.own_peak);
		hl_append(&text, ", at any time%s", hl_words_estimated(details->is_sampled));
		write_total(page, "Their own peak", HL_WARNING, text);
	}
}

void hl_text_write_totals(struct hl_page *page, const struct hl_process *view)
{
	bool has_old_run = view->baseline && !view->is_interval;

	if (has_old_run)
		hl_text_write_title(page, view->baseline, "Old: ");
	hl_text_write_title(page, view, has_old_run ? "New: " : "");
	hl_text_write_moments(page, view);
	if (view->baseline)
		write_changes(page, view);
	else
		write_own_totals(page, view);
	hl_text_write_python(page, view);
	if (view->details && view->details->difference)
		write_total(page, "Rows show", HL_PLAIN, hl_copy(view->details->difference));
	if (view->details && view->details->filter.applied)
		hl_text_write_filter(page, view->details);
}
