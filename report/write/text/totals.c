/* The title and the totals of a view. */
#include "report/write/text/text.h"

#include "report/model/totals.h"
#include "report/util/escape.h"

enum { MAX_TITLE_WIDTH = 200, TABLE_WIDTH = 68 };

static void draft_origin(struct hl_printer *out, const struct hl_view *view)
{
	hl_print_draft(out, "%s from %s", view->importer->name, hl_process_path(view->process));
	if (view->id.pid >= 0)
		hl_print_draft(out, ", pid %d", view->id.pid);
	if (view->elapsed_ns)
		hl_print_draft(out, ", %s %s s", view->is_complete ? "ended after" : "read up to",
		               hl_seconds(view->elapsed_ns).text);
}

static void draft_end(struct hl_printer *out, const struct hl_view *view)
{
	char *phrase = hl_end_phrase(view->process);

	hl_print_draft(out, "pid %d on %s%s%s, ", view->id.pid, view->id.host, *view->id.job ? ", job " : "",
	               view->id.job);
	if (view->process->never_seen)
		hl_print_draft(out, "never seen");
	else
		hl_print_draft(out, "%s %s s", phrase, hl_seconds(view->elapsed_ns).text);
	free(phrase);
}

void hl_text_write_title(struct hl_printer *out, const struct hl_view *view, const char *prefix)
{
	if (view->scope == HL_OF_NOTHING) {
		hl_print_wrap(out, HL_STRONG, "%snone", prefix);
		return;
	}
	if (view->scope == HL_OF_SUM) {
		hl_print_wrap(out, HL_STRONG, "%sSum of %s%s", prefix,
		              hl_counted((int64_t)view->sum_count, "process").text,
		              hl_view_is_moment(view) ? "" : ", each at its own peak");
		return;
	}

	char *title = hl_escape_unprintable(view->labels.title, MAX_TITLE_WIDTH);
	struct hl_figure date = hl_date(view->start_unix_ns, "%F %R");
	hl_print_cut(out, HL_STRONG, "%s%s", prefix, title);
	free(title);
	if (view->id.rank >= 0)
		hl_print_draft(out, "rank %d, ", view->id.rank);
	if (view->importer)
		draft_origin(out, view);
	else
		draft_end(out, view);
	if (*date.text) /* it reveals a record that an earlier run left behind */
		hl_print_draft(out, " (began %s)", date.text);
	hl_print_put(out, HL_PLAIN, "  ");
	hl_print_wrap_draft(out, NULL, HL_PLAIN);
}

/* Says which moment was found for the one that the user asked for, if the view is of a moment. */
static void write_moment(struct hl_printer *out, const char *label, const struct hl_view *view)
{
	const struct hl_found_moment *at = &view->at;
	uint64_t asked_ns = at->asked.time_ns;

	if (!hl_view_is_moment(view))
		return;
	hl_print_draft(out, "%s", view->labels.moment);
	if (view->scope == HL_OF_SUM)
		hl_print_draft(out, " of each process");
	else if (at->is_end || at->dump || at->asked.kind == HL_AT_PEAK)
		hl_print_draft(out, ", at %s s", hl_seconds(at->time_ns).text);
	if (view->scope != HL_OF_SUM && at->asked.kind == HL_AT_TIME && asked_ns != at->time_ns) {
		if (at->is_end && asked_ns > at->time_ns)
			hl_print_draft(out, ": nothing was seen as late as %s s", hl_seconds(asked_ns).text);
		else if (asked_ns >= at->since_ns && asked_ns < at->time_ns)
			hl_print_draft(out, ": little had changed since %s s", hl_seconds(at->since_ns).text);
		else
			hl_print_draft(out, ": the nearest to %s s that was kept", hl_seconds(asked_ns).text);
	}
	hl_print_wrap_draft(out, label, HL_PLAIN);
}

static struct hl_figure size_of(const struct hl_total *total)
{
	return total->value < 0 ? hl_phrase("unknown")
	                        : hl_phrase("%s%s", total->is_lower_bound ? "at least " : "",
	                                    hl_size(total->value).text);
}

static void write_own_totals(struct hl_printer *out, const struct hl_view *view, const struct hl_total *of)
{
	const struct hl_total *peak = &of[HL_TOTAL_PEAK], *suppressed = &of[HL_TOTAL_SUPPRESSED];

	if (peak->is_shown) {
		hl_print_draft(out, "%s", peak->is_small ? "under 16 MiB" : size_of(peak).text);
		if (peak->value >= 0 && view->scope == HL_OF_PROCESS)
			hl_print_draft(out, " at %s s", hl_seconds(view->held_ns).text);
		hl_print_wrap_draft(out, "Peak heap", peak->value < 0 ? HL_PLAIN : HL_ACCENT);
	}
	if (of[HL_TOTAL_LIVE].is_shown) {
		hl_print_draft(out, "%s", size_of(&of[HL_TOTAL_LIVE]).text);
		if (of[HL_TOTAL_LIVE_BLOCKS].is_shown)
			hl_print_draft(out, " in %s",
			               hl_counted(of[HL_TOTAL_LIVE_BLOCKS].value, "block").text);
		if (suppressed->is_shown)
			hl_print_draft(out, ", of which %s suppressed%s", hl_size(suppressed->value).text,
			               hl_words_estimated(hl_view_is_sampled(view)));
		hl_print_wrap_draft(out, view->labels.live, HL_PLAIN);
	}
	if (of[HL_TOTAL_ALLOCS].is_shown) {
		hl_print_draft(out, "%s allocs, %s frees", hl_count(of[HL_TOTAL_ALLOCS].value).text,
		               hl_count(of[HL_TOTAL_FREES].value).text);
		if (of[HL_TOTAL_TEMPORARY].is_shown)
			hl_print_draft(out, ", %s temporary", hl_count(of[HL_TOTAL_TEMPORARY].value).text);
		hl_print_wrap_draft(out, "Calls", HL_PLAIN);
	}
	if (of[HL_TOTAL_ALLOCATED].is_shown) {
		hl_print_draft(out, "%s in all", size_of(&of[HL_TOTAL_ALLOCATED]).text);
		if (of[HL_TOTAL_REQUESTED].is_shown)
			hl_print_draft(out, ", for %s requested", hl_size(of[HL_TOTAL_REQUESTED].value).text);
		hl_print_wrap_draft(out, "Allocated", HL_PLAIN);
	}
	if (of[HL_TOTAL_PAGES].is_shown) {
		hl_print_draft(out, "%s", size_of(&of[HL_TOTAL_PAGES]).text);
		if (!hl_view_is_moment(view))
			hl_print_draft(out, " at their peak, %s at the end",
			               hl_size(hl_sites_whole(view->data->tables[HL_SPACE_PAGES])
			                               .of[HL_COST_LIVE_BYTES])
			                       .text);
		hl_print_wrap_draft(out, "Estimated pages", HL_ACCENT);
	}
	if (of[HL_TOTAL_PEAK_RSS].is_shown) {
		hl_print_label(out, "Peak RSS (HWM)");
		hl_print_wrap(out, HL_PLAIN, "%s", size_of(&of[HL_TOTAL_PEAK_RSS]).text);
	}
}

static void write_change(struct hl_printer *out, const char *label, const struct hl_total *total)
{
	struct hl_figure (*format)(int64_t) = total->is_bytes ? hl_size : hl_count, unknown = { "?" };
	int64_t old = total->old, new = total->value, change = old < 0 || new < 0 ? 0 : new - old;
	struct hl_figure before = old < 0 ? unknown : format(old), after = new < 0 ? unknown : format(new);
	struct hl_figure signed_change =
		old < 0 || new < 0 ? unknown : (total->is_bytes ? hl_size_change : hl_count_change)(change);
	enum hl_style style = change > 0 ? HL_BAD : change < 0 ? HL_GOOD : HL_PLAIN;

	hl_print_label(out, label);
	if (out->terminal.width < TABLE_WIDTH) {
		hl_print_wrap(out, style, "%s to %s: %s", before.text, after.text, signed_change.text);
		return;
	}
	hl_print_put(out, HL_PLAIN, "%12s %12s ", before.text, after.text);
	hl_print_put(out, style, "%12s", signed_change.text);
	if (change && old > 0)
		hl_print_put(out, style, "  %s%s", change > 0 ? "+" : "", hl_share(change, old).text);
	hl_print_end(out);
}

static void write_changes(struct hl_printer *out, const struct hl_view *view, const struct hl_total *of)
{
	bool is_interval = view->comparison == HL_COMPARES_MOMENTS;
	const char *const labels[HL_TOTAL_COUNT] = {
		[HL_TOTAL_PEAK] = "Peak heap",
		[HL_TOTAL_LIVE] = is_interval ? "Live" : view->labels.live,
		[HL_TOTAL_SUPPRESSED] = hl_view_is_sampled(view) ? "  suppr. (est.)" : "  suppressed",
		[HL_TOTAL_ALLOCS] = "Allocs",
		[HL_TOTAL_TEMPORARY] = "Temporary",
		[HL_TOTAL_ALLOCATED] = "Allocated",
		[HL_TOTAL_PAGES] = "Estimated pages",
		[HL_TOTAL_PEAK_RSS] = "Peak RSS (HWM)",
	};

	if (out->terminal.width >= TABLE_WIDTH) {
		hl_print_label(out, "");
		hl_print_cut(out, HL_FAINT, "%12s %12s %12s", is_interval ? "from" : "old",
		             is_interval ? "to" : "new", "change");
	}
	for (int id = 0; id < HL_TOTAL_COUNT; id++)
		if (of[id].is_shown)
			write_change(out, labels[id], &of[id]);
}

void hl_text_write_filter(struct hl_printer *out, const struct hl_view *view)
{
	static const struct {
		enum hl_cost cost;
		const char *words;
	} parts[] = { { HL_COST_HELD_BYTES, "of the peak" },
		      { HL_COST_LIVE_BYTES, "of what is live" },
		      { HL_COST_ALLOCS, "of the calls" } };
	char *filter = hl_filter_describe(&out->options->filter);
	const struct hl_site_table *heap = hl_view_heap(view);

	hl_print_label(out, "Filtered");
	hl_print_wrap(out, HL_WARNING, "the rows below have only %s", filter);
	free(filter);
	for (size_t i = 0; i < HL_COUNT_OF(parts); i++) {
		int64_t kept = heap->total.of[parts[i].cost], all = heap->unfiltered.of[parts[i].cost];
		if (!hl_view_shows(view, parts[i].cost))
			continue;
		hl_print_draft(out, "%s%s", out->draft ? ", " : "",
		               hl_view_format(view, parts[i].cost, kept).text);
		if (!view->comparison && all > 0)
			hl_print_draft(out, " (%s)", hl_share(kept, all).text);
		hl_print_draft(out, " %s", parts[i].words);
	}
	hl_print_draft(out, "%s", hl_words_estimated(heap->is_sampled));
	if (view->combined.sites)
		hl_print_draft(
			out, ", and %s of the estimated pages",
			hl_view_format(view, HL_COST_HELD_BYTES,
		                       view->data->tables[HL_SPACE_PAGES]->total.of[HL_COST_HELD_BYTES])
				.text);
	hl_print_wrap_draft(out, "Their part", HL_WARNING);
	if (!view->comparison && view->own_peak.high > heap->total.of[HL_COST_HELD_BYTES]) {
		char *range = hl_metric_range(HL_METRIC_PEAK, view->own_peak);
		hl_print_label(out, "Their own peak");
		hl_print_wrap(out, HL_WARNING, "%s, at any time%s", range,
		              hl_words_estimated(heap->is_sampled));
		free(range);
	}
}

/* Divides a Python program's heap by allocator domain. */
static void write_python(struct hl_printer *out, const struct hl_view *view)
{
	static const char *const names[HL_DOMAIN_COUNT] = { [HL_DOMAIN_NONE] = "native",
		                                            [HL_DOMAIN_RAW] = "raw",
		                                            [HL_DOMAIN_MEM] = "mem",
		                                            [HL_DOMAIN_OBJ] = "objects" };

	for (int domain = HL_DOMAIN_COUNT - 1; domain >= 0; domain--) {
		int64_t bytes = view->data->python.by_domain[domain].of[HL_COST_HELD_BYTES];
		if (bytes)
			hl_print_draft(out, "%s%s %s", out->draft ? ", " : "",
			               hl_view_format(view, HL_COST_HELD_BYTES, bytes).text, names[domain]);
	}
	if (!out->draft)
		return;
	hl_print_draft(out, "%s%s", view->inherited_bytes ? ", besides what it inherited" : "",
	               hl_words_estimated(hl_view_is_sampled(view)));
	hl_print_wrap_draft(out, hl_view_is_moment(view) ? "Python, live" : "Python, at peak", HL_PLAIN);
}

void hl_text_write_totals(struct hl_printer *out, const struct hl_view *view)
{
	bool has_old_run = view->comparison == HL_COMPARES_RUNS;
	struct hl_totals totals = hl_totals_of(view);

	if (has_old_run)
		hl_text_write_title(out, view->old, "Old: ");
	hl_text_write_title(out, view, has_old_run ? "New: " : "");
	if (view->comparison) {
		write_moment(out, has_old_run ? "Old moment" : "From", view->old);
		write_moment(out, has_old_run ? "New moment" : "To", view);
		write_changes(out, view, totals.of);
	} else {
		write_moment(out, "Moment", view);
		write_own_totals(out, view, totals.of);
		if (view->data)
			hl_text_write_footprint(out, view);
	}
	if (view->data && view->data->python.is_read)
		write_python(out, view);
	if (view->comparison && view->data) {
		hl_print_label(out, "Rows show");
		hl_print_wrap(out, HL_PLAIN, "%s", view->labels.difference);
	}
	if (hl_view_is_filtered(view))
		hl_text_write_filter(out, view);
}
