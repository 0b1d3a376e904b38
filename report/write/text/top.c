#include "report/write/text/top.h"

#include "report/analyse/view/caveats.h"
#include "report/model/unseen.h"
#include "report/write/text/text.h"

#include <sys/param.h>

enum {
	MOST_NOTES = 3,
	FEWEST_LINES_FOR_TOTALS = 14,
	FEWEST_ROWS_WITH_TIMELINE = 10,
	WIDE_ENOUGH_FOR_BLOCKS = 90
};

/* The rows have the live costs of this screen. Their calls and their gain are those since the last screen. */
static void add_sites(struct hl_growth_table *rows, const struct hl_site_table *heap, bool is_before)
{
	for (size_t i = 0; i < heap->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(heap, i);
		const int64_t *of = site->costs.of, sign = is_before ? -1 : 1;
		struct hl_costs costs = {
			.of = { [HL_COST_ALLOCS] = sign * of[HL_COST_ALLOCS],
			        [HL_COST_LIVE_BYTES] = is_before ? 0 : of[HL_COST_LIVE_BYTES],
			        [HL_COST_LIVE_BLOCKS] = is_before ? 0 : of[HL_COST_LIVE_BLOCKS] }
		};
		hl_growth_table_add(rows, site->node, &costs, sign * of[HL_COST_LIVE_BYTES]);
	}
}

static struct hl_figure growth_figure(const struct hl_top *top, int64_t bytes)
{
	return top->before && bytes ? hl_size_rate((double)bytes / top->seconds) : (struct hl_figure){ "" };
}

static struct hl_figure calls_figure(const struct hl_top *top, int64_t calls)
{
	double rate = (double)calls / top->seconds;

	return top->before && calls > 0 ? hl_count((int64_t)MAX(MIN(rate + 0.5, 1e18), 1))
	                                : (struct hl_figure){ "" };
}

static void write_totals(struct hl_page *page, const struct hl_top *top)
{
	const int64_t *now = top->view->figures, *before = top->before ? top->before->figures : now;
	struct hl_figure calls = calls_figure(top, now[HL_FIGURE_ALLOCS] - before[HL_FIGURE_ALLOCS]);
	struct hl_figure growth = growth_figure(top, now[HL_FIGURE_LIVE] - before[HL_FIGURE_LIVE]);

	hl_text_write_title(page, top->view, "");
	hl_page_label(page, top->view->labels.live);
	hl_page_cut(page, HL_ACCENT, "%s%s%s", hl_size(now[HL_FIGURE_LIVE]).text, *growth.text ? ", " : "",
	            growth.text);
	if (top->lines < FEWEST_LINES_FOR_TOTALS)
		return;
	hl_page_label(page, "Peak heap");
	hl_page_cut(page, HL_PLAIN, "%s", hl_size(now[HL_FIGURE_HELD]).text);
	hl_page_label(page, "Calls");
	hl_page_cut(page, HL_PLAIN, "%s allocs%s%s%s", hl_count(now[HL_FIGURE_ALLOCS]).text,
	            *calls.text ? ", " : "", calls.text, *calls.text ? "/s" : "");
	if (now[HL_FIGURE_VMRSS] >= 0 && !top->view->quality.rss_is_old) {
		hl_page_label(page, "RSS");
		hl_page_cut(page, HL_PLAIN, "%s", hl_size(now[HL_FIGURE_VMRSS]).text);
	}
	struct hl_unseen unseen = top->view->unseen;
	if (hl_view_has_much_unseen(top->view, unseen.last_bytes)) {
		hl_page_label(page, "Unseen");
		hl_page_cut(page, HL_BAD, "%s%s, which is in no row", unseen.is_estimate ? "about " : "",
		            hl_size(unseen.last_bytes).text);
	}
}

static void write_notes(struct hl_page *page, const struct hl_view *view)
{
	struct hl_string_list notes = { 0 };

	hl_caveats_of_live_figures(view, &notes);
	if (!view->data)
		hl_string_list_add(&notes,
		                   "There are no call stacks: the record has no profile that can be read.");
	for (size_t i = 0; i < MIN(notes.count, (size_t)MOST_NOTES); i++)
		hl_page_cut(page, HL_WARNING, "%s", notes.items[i]);
	hl_string_list_free(&notes);
}

static void put_cells(struct hl_page *page, enum hl_style style, const char *const cells[5])
{
	hl_page_put(page, style, "%11s", cells[0]);
	if (page->terminal.width >= WIDE_ENOUGH_FOR_BLOCKS)
		hl_page_put(page, style, " %11s", cells[1]);
	hl_page_put(page, style, " %13s %10s", cells[2], cells[3]);
	if (cells[4])
		hl_page_put(page, style, " %8s", cells[4]);
}

/* What --growth says of the row's place. `listed` has the sites of each kind of trend. */
static const char *trend_of(struct hl_blame *const *listed, const struct hl_blame_row *row)
{
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		if (hl_blame_cost(listed[kind], row, HL_COST_LIVE_BYTES) > 0)
			return hl_trend_name(kind);
	return "";
}

static void write_rows(struct hl_page *page, const struct hl_top *top)
{
	enum hl_top_order order = top->before ? top->order : HL_BY_LIVE;
	struct hl_growth_table rows = { .sites = hl_sites_new(HL_SPACE_HEAP) };
	struct hl_query query =
		hl_text_query(page, order == HL_BY_CALLS ? HL_COST_ALLOCS : HL_COST_LIVE_BYTES,
	                      (int)(top->lines - MIN(top->lines, page->lines + 3)));
	struct hl_ranking ranking;

	add_sites(&rows, hl_view_heap(top->view), false);
	if (top->before)
		add_sites(&rows, hl_view_heap(top->before), true);
	struct hl_blame *blame = hl_blame_of_growth(page->stacks, &rows);
	const struct hl_growth *growth = &top->view->growth;
	struct hl_blame *listed[HL_TREND_NONE] = { 0 };
	for (int kind = 0; kind < HL_TREND_NONE && growth->is_known; kind++)
		listed[kind] = hl_blame_of_growth(page->stacks, &growth->tables[kind][HL_SPACE_HEAP]);
	query.stacks = 0;
	query.by_gain = order == HL_BY_GROWTH;
	hl_blame_rank(blame, &query, &ranking);
	hl_page_end(page);
	put_cells(page, HL_FAINT,
	          (const char *[]){ "live", "blocks", "change", "allocs/s", *listed ? "trend" : NULL });
	hl_page_end(page);
	for (size_t i = 0; i < ranking.count; i++) {
		const int64_t *of = ranking.rows[i].costs.of;
		put_cells(page, HL_PLAIN,
		          (const char *[]){ hl_size(of[HL_COST_LIVE_BYTES]).text,
		                            hl_count(of[HL_COST_LIVE_BLOCKS]).text,
		                            growth_figure(top, ranking.rows[i].gain).text,
		                            calls_figure(top, of[HL_COST_ALLOCS]).text,
		                            *listed ? trend_of(listed, &ranking.rows[i]) : NULL });
		hl_text_write_place(page, &ranking.rows[i].frame);
	}
	if (ranking.others.count)
		hl_page_cut(page, HL_FAINT, "%11s  and %s more", "", hl_count(ranking.others.count).text);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
	for (int kind = 0; kind < HL_TREND_NONE && listed[kind]; kind++)
		hl_blame_free(listed[kind]);
	hl_growth_table_free(&rows);
}

void hl_text_write_top(struct hl_page *page, const struct hl_top *top)
{
	write_totals(page, top);
	if (hl_view_is_filtered(top->view))
		hl_text_write_filter(page, top->view);
	write_notes(page, top->view);
	if (!top->view->data)
		return;
	if (page->lines + HL_TEXT_TIMELINE_LINES + 3 + FEWEST_ROWS_WITH_TIMELINE <= top->lines)
		hl_text_write_timeline(page, top->view);
	write_rows(page, top);
}
