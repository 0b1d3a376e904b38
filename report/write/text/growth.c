/* The sections of --growth. */
#include "report/write/text/text.h"

#include "report/analyse/growth/trend.h"
#include "report/analyse/view/open.h"
#include "report/util/escape.h"
#include "report/util/progress.h"

#include <sys/param.h>

enum { MAX_COMMAND_WIDTH = 100 };

static struct hl_figure rate_figure(int64_t rate)
{
	return hl_size_rate((double)rate / HL_GROWTH_PERIOD_S);
}

static const struct {
	const char *title;
	int rows, rows_beside_heap;
} sections[HL_TREND_NONE] = {
	[HL_TREND_GROWING] = { "Keeps growing", 8, 3 },
	[HL_TREND_FREED] = { "Kept growing until it was freed at exit", 5, 2 },
	[HL_TREND_UNCLEAR] = { "May be growing: too early to tell", 3, 1 },
	[HL_TREND_LEVELLED] = { "Grew, then levelled off", 3, 1 },
};

static void write_section(struct hl_page *page, const struct hl_view *view, enum hl_trend_kind kind,
                          enum hl_space space)
{
	bool is_heap = space == HL_SPACE_HEAP;
	bool has_rate = hl_trend_has_rate(kind);
	struct hl_query query = hl_text_query(
		page, HL_COST_LIVE_BYTES, is_heap ? sections[kind].rows : sections[kind].rows_beside_heap);
	struct hl_columns with_rate = { .has_second = true,
		                        .second = HL_COST_LIVE_BYTES,
		                        .figure = rate_figure,
		                        .share_of = "of the growth ",
		                        .headings = { "growth", NULL,
		                                      kind == HL_TREND_FREED ? "held" : "holds" } };
	struct hl_blame *blame = hl_blame_of_growth(page->stacks, &view->growth.tables[kind][space]);
	struct hl_ranking ranking;

	query.by_gain = has_rate;
	hl_blame_rank(blame, &query, &ranking);
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "%s%s%s", sections[kind].title, hl_space_rows[space].suffix,
	             hl_words_estimated(is_heap && hl_view_is_sampled(view)));
	hl_text_write_rows(page, &ranking, has_rate ? &with_rate : &(struct hl_columns){ 0 });
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

/* Of all spaces together. */
static int64_t rate_of(const struct hl_growth *growth, enum hl_trend_kind kind)
{
	int64_t rate = 0;

	for (int space = 0; space < HL_SPACE_COUNT; space++)
		rate = hl_sum(rate, growth->tables[kind][space].total_gain);
	return rate;
}

static void write_stretch(struct hl_page *page, const struct hl_growth *growth)
{
	char *caveat = hl_words_growth_caveat(growth);

	hl_page_wrap(page, HL_PLAIN, "Growth was judged at %zu moments from %s s to %s s.", growth->points,
	             hl_seconds(growth->from_ns).text, hl_seconds(growth->to_ns).text);
	if (*caveat)
		hl_page_wrap(page, HL_WARNING, "%s", caveat);
	free(caveat);
}

void hl_text_write_growth(struct hl_page *page, const struct hl_view *view)
{
	const struct hl_growth *growth = &view->growth;

	hl_page_end(page);
	if (view->data->history.is_cut)
		hl_page_wrap(page, HL_WARNING, "The moments after %s s cannot be read.",
		             hl_seconds(growth->to_ns).text);
	if (growth->points < HL_TREND_FEWEST_POINTS) {
		hl_page_wrap(page, HL_WARNING,
		             "Growth cannot be told: it takes %d moments, and this stretch has %zu. Let the "
		             "program work for longer.",
		             HL_TREND_FEWEST_POINTS, growth->points);
		return;
	}
	write_stretch(page, growth);
	if (rate_of(growth, HL_TREND_GROWING) <= 0 && rate_of(growth, HL_TREND_FREED) <= 0) {
		hl_page_end(page);
		hl_page_wrap(page, HL_STRONG, "%s: nothing%s%s", sections[HL_TREND_GROWING].title,
		             growth->unseen_bytes_per_s > 0 ? " that heapline sees" : "",
		             hl_words_estimated(hl_view_is_sampled(view)));
	}
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		for (int space = 0; space < HL_SPACE_COUNT; space++)
			if (growth->tables[kind][space].gains.count)
				write_section(page, view, kind, space);
}

struct grower {
	struct hl_subject *subject;
	enum hl_trend_kind kind; /* what is still held comes first */
	int64_t rate;
};

static int fastest_first(const void *left, const void *right)
{
	const struct grower *a = left, *b = right;

	if (a->kind != b->kind)
		return HL_COMPARE(a->kind, b->kind);
	return a->rate != b->rate ? HL_COMPARE(b->rate, a->rate) : HL_COMPARE(a->subject, b->subject);
}

struct hl_subject *hl_text_write_growers(struct hl_page *page)
{
	struct hl_report *report = page->report;
	struct hl_subject *chosen = hl_view_main_subject(report);
	HL_ARRAY(struct grower) growers = { 0 };

	for (size_t i = 0; i < report->subjects.count; i++) {
		struct grower grower = { .subject = &report->subjects.items[i] };
		const struct hl_growth *growth = &hl_view_open(report, grower.subject)->growth;
		if (growth->is_known) {
			int64_t unseen = (int64_t)MIN(growth->unseen_bytes_per_s * HL_GROWTH_PERIOD_S, 1e18);
			int64_t held = MAX(rate_of(growth, HL_TREND_GROWING), unseen);
			grower.kind = held > 0 ? HL_TREND_GROWING : HL_TREND_FREED;
			grower.rate = held > 0 ? held : rate_of(growth, HL_TREND_FREED);
		}
		if (grower.rate > 0)
			HL_PUSH(growers, grower);
		hl_view_close(report, grower.subject);
		hl_progress("Looking for growth", i, report->subjects.count);
	}
	HL_SORT(growers, fastest_first);
	hl_page_wrap(page, HL_STRONG, "Of %s processes, %s", hl_count((int64_t)report->subjects.count).text,
	             growers.count ? "these have places that keep growing. The first one's follow"
	                           : "none has a place that keeps growing");
	size_t shown = MIN(growers.count, (size_t)report->options.top);
	for (size_t i = 0; i < shown; i++) {
		const struct hl_process *process = growers.items[i].subject->new;
		hl_page_put(page, HL_BAD, "%14s", rate_figure(growers.items[i].rate).text);
		if (process->record.rank >= 0)
			hl_page_put(page, HL_PLAIN, "  rank %d,", process->record.rank);
		char *name = hl_text_name_process(process);
		char *command = hl_escape_unprintable(hl_process_title(process), MAX_COMMAND_WIDTH);
		hl_page_cut(page, HL_PLAIN, "  %s%s  %s", name,
		            growers.items[i].kind == HL_TREND_FREED ? ", freed at exit" : "", command);
		free(command);
		free(name);
	}
	hl_text_write_more(page, growers.count, shown);
	hl_page_end(page);
	if (growers.count)
		chosen = growers.items[0].subject;
	free(growers.items);
	return chosen;
}
