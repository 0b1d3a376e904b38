/* The histograms of --sizes. */
#include "report/write/text/text.h"

#include <string.h>
#include <sys/param.h>

enum { LONGEST_BAR = 40, SHORTEST_BAR = 4, SIZE_RANGES = 48, COMMONEST_SIZES = 5, USUAL_JUMPS = 20 };
enum { MANY_REALLOCS = 10000 };

/* A bar's weight is its calls. */
struct bars {
	struct hl_weighted *items;
	size_t count, capacity;
};

typedef struct hl_figure labeller(uint32_t id);

static int by_id(const void *left, const void *right)
{
	return HL_COMPARE(((const struct hl_weighted *)left)->id, ((const struct hl_weighted *)right)->id);
}

static struct bars bars_of(const int64_t *calls, uint32_t count)
{
	struct bars bars = { 0 };

	for (uint32_t id = 0; calls && id < count; id++)
		if (calls[id])
			HL_PUSH(bars, { id, calls[id] });
	return bars;
}

static int64_t sum_of(const struct bars *bars, size_t start)
{
	int64_t sum = 0;

	for (size_t i = start; i < bars->count; i++)
		sum = hl_sum(sum, bars->items[i].weight);
	return sum;
}

/* A count too small for a bar still gets a thin mark. */
static void put_bar(struct hl_printer *out, int64_t calls, int64_t most, bool is_signed)
{
	size_t room = MIN(hl_printer_room(out), (size_t)LONGEST_BAR + 2);

	if (room < SHORTEST_BAR + 2)
		return;
	size_t length = (size_t)((double)llabs(calls) / (double)most * (double)(room - 2) + 0.5);
	char *bar = hl_copy(length ? "" : out->terminal.utf8 ? "▏" : ".");
	while (length--)
		hl_append(&bar, "%s", calls < 0 ? "-" : is_signed ? "+" : out->terminal.utf8 ? "█" : "#");
	hl_print_put(out, HL_ACCENT, "  %s", bar);
	free(bar);
}

/* Writes the `limit` longest bars, in the order of their ids. */
static void write_bars(struct hl_printer *out, struct bars *bars, size_t limit, labeller *label_of,
                       bool is_signed)
{
	int64_t total = sum_of(bars, 0);
	size_t shown = MIN(limit, bars->count), label_width = 0, count_width = 0;

	HL_SORT(*bars, hl_heaviest_first);
	int64_t most = bars->count ? llabs(bars->items[0].weight) : 0;
	hl_sort(bars->items, shown, sizeof *bars->items, by_id);
	for (size_t i = 0; i < shown; i++) {
		label_width = MAX(label_width, strlen(label_of(bars->items[i].id).text));
		count_width =
			MAX(count_width,
		            strlen(hl_cost_figure(HL_COST_ALLOCS, bars->items[i].weight, is_signed).text));
	}
	for (const struct hl_weighted *bar = bars->items; shown && bar < bars->items + shown; bar++) {
		hl_print_put(out, HL_PLAIN, "  %*s  %*s", (int)label_width, label_of(bar->id).text,
		             (int)count_width, hl_cost_figure(HL_COST_ALLOCS, bar->weight, is_signed).text);
		if (!is_signed && hl_printer_room(out) >= strlen(" 100.0%"))
			hl_print_put(out, HL_PLAIN, " %6s", hl_share(bar->weight, total).text);
		put_bar(out, bar->weight, most, is_signed);
		hl_print_end(out);
	}
	if (shown < bars->count)
		hl_print_wrap(out, HL_FAINT, "  and %s in %zu more row%s: see -n",
		              hl_cost_figure(HL_COST_ALLOCS, sum_of(bars, shown), is_signed).text,
		              bars->count - shown, hl_plural((int64_t)(bars->count - shown)));
}

/* Such as "64 KiB", without the fraction that hl_size would add. */
static struct hl_figure power_of_two(uint32_t power)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };

	return hl_phrase("%d %s", 1 << power % 10, units[power / 10]);
}

/* Range 0 is the size 0. Range N ends with 2^(N-1), and starts above the one before. */
static uint32_t range_of(uint32_t bucket)
{
	uint64_t limit = hl_size_bucket_limit(bucket);

	return limit <= 1 ? (uint32_t)limit : 65 - (uint32_t)__builtin_clzll(limit - 1);
}

static struct hl_figure label_of_range(uint32_t range)
{
	if (range <= 2)
		return hl_phrase("%u B", range);
	return hl_phrase("over %s, to %s", power_of_two(range - 2).text, power_of_two(range - 1).text);
}

static struct hl_figure label_of_jump(uint32_t jump)
{
	return hl_phrase("%7s+ to %7s+", power_of_two(jump / HL_SIZE_CLASSES).text,
	                 power_of_two(jump % HL_SIZE_CLASSES).text);
}

static void write_commonest(struct hl_printer *out, const struct hl_view *view)
{
	struct bars sizes = bars_of(view->data->histograms.sizes, HL_EXACT_SIZES + 1);
	char *text = hl_copy("");

	HL_SORT(sizes, hl_heaviest_first);
	for (size_t i = 0; i < MIN(sizes.count, (size_t)COMMONEST_SIZES); i++)
		hl_append(&text, "%s%u B (%s)", i ? ", " : "", sizes.items[i].id,
		          hl_view_format(view, HL_COST_ALLOCS, sizes.items[i].weight).text);
	if (sizes.count)
		hl_print_wrap(out, HL_PLAIN, "  %s up to 4 KiB: %s",
		              view->comparison ? "Most changed" : "Commonest", text);
	free(text);
	free(sizes.items);
}

/* `option` is the setting that records the histogram, or NULL if no process lacks the histogram. */
static void write_heading(struct hl_printer *out, const struct hl_view *view, const char *title,
                          bool is_empty, const char *option)
{
	const char *state = view->comparison ? (is_empty ? ": no change" : ": changes")
	                    : is_empty       ? ": none"
	                                     : "";

	if (option && is_empty)
		state = view->comparison ? ": not recorded in both runs" : ": not recorded";
	hl_print_heading(out, "%s%s", title, state);
	if (option && view->importer)
		hl_print_wrap(out, HL_WARNING, "  They are not in %s.", view->importer->name);
	else if (option)
		hl_print_wrap(out, HL_WARNING, "  %s %s=false, or an older heapline.",
		              is_empty ? "The run had" : "Some processes are left out. They had", option);
	if (!is_empty && hl_view_is_filtered(view))
		hl_print_wrap(out, HL_WARNING, "  Not filtered: sizes are not recorded for each stack.");
	if (!is_empty && hl_view_lacks_profiles(view))
		hl_print_wrap(out, HL_WARNING, "  The processes that have no profile are left out.");
}

enum direction { SMALLER = -1, SAME, LARGER };

/* The reallocs whose new size class lies in that direction from the old one. */
static int64_t reallocs_to(const struct hl_view *view, enum direction direction)
{
	const int64_t *calls = view->data->histograms.reallocs;
	int64_t sum = 0;

	for (uint32_t jump = 0; calls && jump < HL_REALLOC_JUMPS; jump++)
		if (HL_COMPARE(jump % HL_SIZE_CLASSES, jump / HL_SIZE_CLASSES) == direction)
			sum = hl_sum(sum, calls[jump]);
	return sum;
}

static void write_reallocs(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_histograms *histograms = &view->data->histograms;
	struct bars bars = bars_of(histograms->reallocs, HL_REALLOC_JUMPS);
	bool is_signed = view->comparison;

	write_heading(out, view, "Reallocs by old and new usable size", !bars.count,
	              histograms->lacks_reallocs ? "distr:realloc-jump" : NULL);
	write_bars(out, &bars, hl_printer_rows(out, USUAL_JUMPS), label_of_jump, is_signed);
	if (bars.count)
		hl_print_wrap(out, HL_PLAIN,
		              "  A class such as 64 B+ ends below twice that. To a larger one: %s, the same: "
		              "%s, a smaller: %s.",
		              hl_cost_figure(HL_COST_ALLOCS, reallocs_to(view, LARGER), is_signed).text,
		              hl_cost_figure(HL_COST_ALLOCS, reallocs_to(view, SAME), is_signed).text,
		              hl_cost_figure(HL_COST_ALLOCS, reallocs_to(view, SMALLER), is_signed).text);
	free(bars.items);
}

void hl_text_write_sizes(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_histograms *histograms = &view->data->histograms;
	int64_t ranges[SIZE_RANGES + 2] = { 0 };
	bool is_empty = true;

	for (uint32_t bucket = 0; bucket < HL_SIZE_BUCKETS; bucket++) {
		ranges[range_of(bucket)] = hl_sum(ranges[range_of(bucket)], histograms->sizes[bucket]);
		is_empty &= !histograms->sizes[bucket];
	}
	struct bars bars = bars_of(ranges, HL_COUNT_OF(ranges));
	write_heading(out, view, "Calls by requested size", is_empty,
	              histograms->lacks_sizes ? "distr:alloc-size" : NULL);
	write_bars(out, &bars, hl_printer_rows(out, SIZE_MAX), label_of_range, view->comparison);
	write_commonest(out, view);
	free(bars.items);
	write_reallocs(out, view);
}

/* Prints a line only if there is room for it, and many reallocs stayed within their size class. */
void hl_text_write_realloc_hint(struct hl_printer *out, const struct hl_view *view)
{
	int64_t level = reallocs_to(view, SAME);

	if (view->comparison || hl_view_is_filtered(view) || out->options->budgets.count ||
	    out->lines + 2 > HL_TEXT_LINES || level < MANY_REALLOCS ||
	    level < view->figures[HL_FIGURE_ALLOCS] / 10)
		return;
	hl_print_end(out);
	hl_print_cut(out, HL_PLAIN, "%s reallocs took only a small step: see --sizes.", hl_count(level).text);
}
