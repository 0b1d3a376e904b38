/* One screen of --watch. */
#include "report/write/text/text.h"

#include "report/analyse/view/caveats.h"

#include <sys/param.h>

enum {
	MOST_CAVEATS = 3,
	FEWEST_LINES_FOR_TOTALS = 14,
	FEWEST_ROWS_WITH_TIMELINE = 10,
	WIDE_ENOUGH_FOR_BLOCKS = 90
};

/* The rows get the live costs of this screen, and the calls and the gain since the previous screen. */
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

static int64_t live_pages(const struct hl_view *view)
{
	const struct hl_site_table *pages = view->data ? view->data->tables[HL_SPACE_PAGES] : NULL;

	return pages ? MAX(hl_sites_whole(pages).of[HL_COST_LIVE_BYTES], 0) : 0;
}

static void write_totals(struct hl_printer *out, const struct hl_top *top)
{
	const int64_t *now = top->view->figures, *before = top->before ? top->before->figures : now;
	struct hl_figure calls = calls_figure(top, now[HL_FIGURE_ALLOCS] - before[HL_FIGURE_ALLOCS]);
	struct hl_figure growth = growth_figure(top, now[HL_FIGURE_LIVE] - before[HL_FIGURE_LIVE]);

	hl_text_write_title(out, top->view, "");
	hl_print_label(out, top->view->labels.live);
	hl_print_cut(out, HL_ACCENT, "%s%s%s", hl_size(now[HL_FIGURE_LIVE]).text, *growth.text ? ", " : "",
	             growth.text);
	if (top->view->combined.sites) {
		growth = growth_figure(
			top, top->before ? hl_sum(live_pages(top->view), -live_pages(top->before)) : 0);
		hl_print_label(out, "Estimated pages");
		hl_print_cut(out, HL_ACCENT, "%s%s%s", hl_size(live_pages(top->view)).text,
		             *growth.text ? ", " : "", growth.text);
	}
	if (top->lines < FEWEST_LINES_FOR_TOTALS)
		return;
	hl_print_label(out, "Peak heap");
	hl_print_cut(out, HL_PLAIN, "%s", hl_size(now[HL_FIGURE_HELD]).text);
	hl_print_label(out, "Calls");
	hl_print_cut(out, HL_PLAIN, "%s allocs%s%s%s", hl_count(now[HL_FIGURE_ALLOCS]).text,
	             *calls.text ? ", " : "", calls.text, *calls.text ? "/s" : "");
	if (now[HL_FIGURE_VMRSS] >= 0 && !top->view->quality.rss_is_old) {
		hl_print_label(out, "RSS");
		hl_print_cut(out, HL_PLAIN, "%s", hl_size(now[HL_FIGURE_VMRSS]).text);
	}
	struct hl_unseen unseen = top->view->unseen;
	int64_t pages = top->view->combined.sites ? live_pages(top->view) : 0;
	if (hl_unseen_is_much(unseen.last_bytes - pages, hl_sum(now[HL_FIGURE_HELD], pages),
	                      top->view->importer)) {
		hl_print_label(out, "Unseen");
		hl_print_cut(out, HL_BAD, "%s%s, which is in no row", unseen.is_estimate ? "about " : "",
		             hl_size(unseen.last_bytes - pages).text);
	}
}

static void write_caveats(struct hl_printer *out, const struct hl_view *view)
{
	struct hl_string_list caveats = { 0 };

	hl_caveats_of_live_figures(view, &caveats);
	if (!view->data)
		hl_string_list_add(&caveats,
		                   "There are no call stacks: the record has no profile that can be read.");
	for (size_t i = 0; i < MIN(caveats.count, (size_t)MOST_CAVEATS); i++)
		hl_print_cut(out, HL_WARNING, "%s", caveats.items[i]);
	hl_string_list_free(&caveats);
}

static void put_cells(struct hl_printer *out, enum hl_style style, const char *const cells[5])
{
	hl_print_put(out, style, "%11s", cells[0]);
	if (out->terminal.width >= WIDE_ENOUGH_FOR_BLOCKS)
		hl_print_put(out, style, " %11s", cells[1]);
	hl_print_put(out, style, " %13s %10s", cells[2], cells[3]);
	if (cells[4])
		hl_print_put(out, style, " %8s", cells[4]);
}

/* What --growth says of the row's blamed line. `listed` has the sites of each kind of trend. */
static const char *trend_of(struct hl_blame *const *listed, const struct hl_blame_row *row)
{
	for (int kind = 0; kind < HL_TREND_NONE && listed[kind]; kind++)
		if (hl_blame_cost(listed[kind], row, HL_COST_LIVE_BYTES) > 0)
			return hl_trend_name(kind);
	return "";
}

static void write_rows(struct hl_printer *out, const struct hl_top *top)
{
	enum hl_top_order order = top->before ? top->order : HL_BY_LIVE;
	struct hl_growth_table rows = { .sites = hl_sites_new(HL_SPACE_HEAP) };
	struct hl_query query = hl_text_query(out, order == HL_BY_CALLS ? HL_COST_ALLOCS : HL_COST_LIVE_BYTES,
	                                      (int)(top->lines - MIN(top->lines, out->lines + 3)));
	struct hl_ranking ranking;

	add_sites(&rows, hl_view_combined(top->view), false);
	if (top->before)
		add_sites(&rows,
		          top->view->combined.sites ? hl_view_combined(top->before)
		                                    : hl_view_heap(top->before),
		          true);
	struct hl_blame *blame = hl_blame_of_growth(out->stacks, &rows);
	const struct hl_growth *growth = &top->view->growth;
	struct hl_blame *listed[HL_TREND_NONE] = { 0 }, *of_pages[HL_TREND_NONE] = { 0 };
	for (int kind = 0; kind < HL_TREND_NONE && growth->is_known; kind++)
		listed[kind] = hl_blame_of_growth(out->stacks, &growth->tables[kind][HL_SPACE_HEAP]);
	for (int kind = 0; kind < HL_TREND_NONE && growth->is_known && top->view->combined.sites; kind++)
		of_pages[kind] = hl_blame_of_growth(out->stacks, &growth->tables[kind][HL_SPACE_PAGES]);
	query.stacks = 0;
	query.by_gain = order == HL_BY_GROWTH;
	hl_blame_rank(blame, &query, &ranking);
	hl_print_end(out);
	put_cells(out, HL_FAINT,
	          (const char *[]){ "live", "blocks", "change", "allocs/s", *listed ? "trend" : NULL });
	hl_print_end(out);
	for (size_t i = 0; i < ranking.count; i++) {
		const struct hl_blame_row *row = &ranking.rows[i];
		const int64_t *of = row->costs.of;
		const char *trend = trend_of(listed, row);
		if (row->has_estimates && *trend_of(of_pages, row))
			trend = trend_of(of_pages, row);
		put_cells(out, HL_PLAIN,
		          (const char *[]){
				  hl_size(of[HL_COST_LIVE_BYTES]).text,
				  row->has_estimates ? "estimated" : hl_count(of[HL_COST_LIVE_BLOCKS]).text,
				  growth_figure(top, row->gain).text,
				  calls_figure(top, of[HL_COST_ALLOCS]).text, *listed ? trend : NULL });
		if (row->has_estimates && out->terminal.width < WIDE_ENOUGH_FOR_BLOCKS)
			hl_print_put(out, HL_FAINT, "  (est.)");
		hl_text_write_frame(out, &row->frame);
	}
	if (ranking.others.count)
		hl_print_cut(out, HL_FAINT, "%11s  and %s more", "", hl_count(ranking.others.count).text);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
	for (int kind = 0; kind < HL_TREND_NONE && listed[kind]; kind++)
		hl_blame_free(listed[kind]);
	for (int kind = 0; kind < HL_TREND_NONE && of_pages[kind]; kind++)
		hl_blame_free(of_pages[kind]);
	hl_growth_table_free(&rows);
}

void hl_text_write_top(struct hl_printer *out, const struct hl_top *top)
{
	write_totals(out, top);
	if (hl_view_is_filtered(top->view))
		hl_text_write_filter(out, top->view);
	write_caveats(out, top->view);
	if (!top->view->data)
		return;
	if (out->lines + HL_TEXT_TIMELINE_LINES + 3 + FEWEST_ROWS_WITH_TIMELINE <= top->lines)
		hl_text_write_timeline(out, top->view);
	write_rows(out, top);
}
