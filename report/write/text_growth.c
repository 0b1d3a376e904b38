/* The sections of --growth. */
#include "report/write/text.h"

#include "report/analyse/trend.h"

enum { GROWING_ROWS = 8, MAPPING_ROWS = 3, LEVELLED_ROWS = 3 };

static struct hl_figure rate_figure(int64_t rate)
{
	return hl_size_rate((double)rate / HL_RATE_SECONDS);
}

static void write_part(struct hl_page *page, const struct hl_details *sites, const char *title,
                       bool is_growing, int rows)
{
	struct hl_query query = hl_text_query(page, is_growing ? HL_COST_RATE : HL_COST_LEAKED_BYTES, rows);
	struct hl_columns growing = { .has_second = true,
		                      .second = HL_COST_LEAKED_BYTES,
		                      .figure = rate_figure,
		                      .headings = { "growth", NULL, "holds" } };
	struct hl_blame *blame = hl_blame_new(&page->report->stacks, sites);
	struct hl_ranking ranking;

	hl_blame_rank(blame, &query, &ranking);
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "%s%s%s", title, sites->sites.count ? "" : ": nothing",
	             hl_text_estimated(sites->is_sampled));
	if (sites->sites.count)
		hl_text_write_rows(page, &ranking, is_growing ? &growing : &(struct hl_columns){ 0 });
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

static void write_if_any(struct hl_page *page, const struct hl_details *sites, const char *title,
                         bool is_growing, int rows)
{
	if (sites && sites->sites.count)
		write_part(page, sites, title, is_growing, rows);
}

void hl_text_write_growth(struct hl_page *page, const struct hl_details *details)
{
	const struct hl_growth *growth = &details->growth;

	if (details->history.is_cut) {
		hl_page_end(page);
		hl_page_wrap(page, HL_WARNING, "The moments after %s s cannot be read.",
		             hl_seconds(growth->to_ns).text);
	}
	if (growth->points < HL_TREND_FEWEST_POINTS) {
		hl_page_end(page);
		hl_page_wrap(page, HL_WARNING,
		             "Growth cannot be told: it takes %d moments, and this stretch has %zu. Let the "
		             "program "
		             "work for longer.",
		             HL_TREND_FEWEST_POINTS, growth->points);
		return;
	}
	char *title = hl_format("Keeps growing (seen at %zu moments from %s s to %s s)", growth->points,
	                        hl_seconds(growth->from_ns).text, hl_seconds(growth->to_ns).text);
	write_part(page, growth->growing, title, true, GROWING_ROWS);
	free(title);
	write_if_any(page, growth->growing->mappings, "Keeps growing, mapped with mmap", true, MAPPING_ROWS);
	write_if_any(page, growth->levelled, "Grew, then levelled off", false, LEVELLED_ROWS);
	write_if_any(page, growth->levelled->mappings, "Grew, then levelled off, mapped with mmap", false, 1);
}
