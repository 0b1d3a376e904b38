/* The heap over time, or the RSS where much of that is estimated pages, as a few lines of bars. A column
 * shows the highest value within it. */
#include "report/write/text/text.h"

#include <string.h>
#include <sys/param.h>

enum { HEIGHT = 4, MOST_COLUMNS = 60, AXIS_WIDTH = 12 };

struct chart {
	uint64_t highest[MOST_COLUMNS];
	uint64_t end, top;
	size_t columns;
	bool counts_calls; /* the axis is in calls, and not in nanoseconds */
};

struct glyphs {
	const char *upright, *corner, *level;
	unsigned steps;
	const char *bars[9];
};

static const struct glyphs blocks = { "│", "└", "─", 8, { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" } };
static const struct glyphs ascii = { "|", "+", "-", 3, { " ", ".", ":", "#" } };

static size_t column_at(const struct chart *chart, uint64_t time_ns)
{
	size_t column =
		(size_t)((double)MIN(time_ns, chart->end) / (double)chart->end * (double)chart->columns);

	return MIN(column, chart->columns - 1);
}

static void raise_to(struct chart *chart, uint64_t from_ns, uint64_t to_ns, uint64_t bytes)
{
	bytes = MIN(bytes, (uint64_t)INT64_MAX);
	for (size_t column = column_at(chart, from_ns); column <= column_at(chart, to_ns); column++)
		chart->highest[column] = MAX(chart->highest[column], bytes);
	chart->top = MAX(chart->top, bytes);
}

/* A point is recorded only when the heap changes, so the heap is level from one point until just before the
 * next. */
static void fill(struct chart *chart, const struct hl_view *view)
{
	uint64_t peak_bytes = (uint64_t)view->figures[HL_FIGURE_HELD];
	struct hl_point before = { .heap_bytes = (uint64_t)view->inherited_bytes };

	for (size_t i = 0; i < view->data->timeline.count; i++) {
		const struct hl_point *point = &view->data->timeline.items[i];
		bool has_peak = point->heap_max_bytes == peak_bytes && view->held_ns > before.time_ns &&
		                view->held_ns <= point->time_ns;
		raise_to(chart, before.time_ns, point->time_ns, before.heap_bytes);
		if (!has_peak)
			raise_to(chart, point->time_ns, point->time_ns, point->heap_max_bytes);
		before = *point;
	}
	raise_to(chart, before.time_ns, chart->end, before.heap_bytes);
	raise_to(chart, chart->end, chart->end, (uint64_t)view->figures[HL_FIGURE_LIVE]);
	raise_to(chart, view->held_ns, view->held_ns, peak_bytes);
}

/* The RSS is taken to stay as it is from one sample to the next. */
static void fill_with_rss(struct chart *chart, const struct hl_profile_data *data)
{
	uint64_t since_ns = 0, level = 0;

	for (size_t i = 0; i < data->timeline.count; i++) {
		const struct hl_point *point = &data->timeline.items[i];
		if (point->rss_max_bytes < 0)
			continue;
		raise_to(chart, since_ns, point->time_ns, level);
		since_ns = point->time_ns;
		level = (uint64_t)point->rss_max_bytes;
	}
	raise_to(chart, since_ns, chart->end, level);
}

/* On an axis of calls the heap is never level, so a point's maximum covers all since the previous point. */
static void fill_by_calls(struct chart *chart, const struct hl_profile_data *data)
{
	uint64_t before = 0;

	for (size_t i = 0; i < data->timeline.count; i++) {
		const struct hl_point *point = &data->timeline.items[i];
		raise_to(chart, before, point->allocs + point->frees, point->heap_max_bytes);
		before = point->allocs + point->frees;
	}
}

static void write_bars(struct hl_printer *out, const struct chart *chart, const struct glyphs *glyphs,
                       unsigned line)
{
	const unsigned all_steps = HEIGHT * glyphs->steps, below = (HEIGHT - 1 - line) * glyphs->steps;
	char buffer[MOST_COLUMNS * sizeof "█"];
	struct hl_strbuf bars = HL_TEXT(buffer);

	for (size_t column = 0; column < chart->columns; column++) {
		/* Rounded up, so that only an empty heap is blank. */
		unsigned steps =
			(unsigned)(((__uint128_t)chart->highest[column] * all_steps + chart->top - 1) /
		                   chart->top);
		hl_strbuf_add(&bars, glyphs->bars[steps > below ? MIN(steps - below, glyphs->steps) : 0]);
	}
	while (bars.length && buffer[bars.length - 1] == ' ')
		buffer[--bars.length] = '\0';
	hl_print_put(out, HL_PLAIN, "%*s %s", AXIS_WIDTH, line ? "" : hl_size((int64_t)chart->top).text,
	             glyphs->upright);
	hl_print_put(out, HL_ACCENT, "%s", buffer);
	hl_print_end(out);
}

static void write_time_axis(struct hl_printer *out, const struct chart *chart, const struct glyphs *glyphs)
{
	struct hl_figure end = chart->counts_calls
	                               ? hl_phrase(" %s calls", hl_count((int64_t)chart->end).text)
	                               : hl_phrase(" %s s", hl_seconds(chart->end).text);

	hl_print_put(out, HL_PLAIN, "%*s %s", AXIS_WIDTH, "0", glyphs->corner);
	for (size_t column = strlen(end.text); column < chart->columns; column++)
		hl_print_put(out, HL_PLAIN, "%s", glyphs->level);
	hl_print_put(out, HL_PLAIN, "%s", end.text);
	hl_print_end(out);
}

void hl_text_write_timeline(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_profile_data *data = view->data;
	const struct glyphs *glyphs = out->terminal.utf8 ? &blocks : &ascii;

	if (!data->timeline.count || (!view->figures[HL_FIGURE_HELD] && !view->combined.sites) ||
	    hl_view_is_moment(view))
		return;
	struct chart chart = {
		.columns = MIN((size_t)MOST_COLUMNS, out->terminal.width - AXIS_WIDTH - 2),
		.end = MAX(view->elapsed_ns, data->timeline.items[data->timeline.count - 1].time_ns) | 1,
	};
	chart.counts_calls = hl_view_setting(view, HL_OPT_TIME_LINEAR_INDEX);
	bool shows_rss = view->combined.sites && !chart.counts_calls;
	if (shows_rss) {
		fill_with_rss(&chart, data);
	} else if (chart.counts_calls) {
		chart.end =
			MAX((uint64_t)hl_sum(view->figures[HL_FIGURE_ALLOCS], view->figures[HL_FIGURE_FREES]),
		            1U);
		fill_by_calls(&chart, data);
	} else {
		fill(&chart, view);
	}
	if (!chart.top)
		return;
	hl_print_heading(out, "%s over %s%s", shows_rss ? "RSS" : "Heap",
	                 chart.counts_calls ? "allocs and frees" : "time",
	                 hl_view_is_filtered(view) ? " (all of it, not filtered)" : "");
	for (unsigned line = 0; line < HEIGHT; line++)
		write_bars(out, &chart, glyphs, line);
	write_time_axis(out, &chart, glyphs);
}
