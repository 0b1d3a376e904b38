/* The sections of --growth. */
#include "report/write/text/text.h"

#include "report/analyse/growth/trend.h"

static const struct {
	int rows, rows_beside_heap;
} sections[HL_TREND_NONE] = {
	[HL_TREND_GROWING] = { 8, 3 },
	[HL_TREND_FREED] = { 5, 2 },
	[HL_TREND_UNCLEAR] = { 3, 1 },
	[HL_TREND_LEVELLED] = { 3, 1 },
};

static void write_section(struct hl_printer *out, const struct hl_view *view, enum hl_trend_kind kind,
                          enum hl_space space)
{
	bool leads = space == HL_SPACE_HEAP || (space == HL_SPACE_PAGES && view->combined.sites);
	bool has_rate = hl_trend_has_rate(kind);
	struct hl_query query = hl_text_query(out, HL_COST_LIVE_BYTES,
	                                      leads ? sections[kind].rows : sections[kind].rows_beside_heap);
	struct hl_columns with_rate = { .has_second = true,
		                        .second = HL_COST_LIVE_BYTES,
		                        .figure = hl_growth_rate,
		                        .share_of = "of the growth ",
		                        .headings = { "growth", NULL,
		                                      kind == HL_TREND_FREED ? "held" : "holds" } };
	struct hl_blame *blame = hl_blame_of_growth(out->stacks, &view->growth.tables[kind][space]);
	struct hl_ranking ranking;

	query.by_gain = has_rate;
	hl_blame_rank(blame, &query, &ranking);
	char *title = hl_words_trend_heading(view, kind, space);
	hl_print_heading(out, "%s", title);
	free(title);
	hl_text_write_rows(out, &ranking, has_rate ? &with_rate : &(struct hl_columns){ 0 });
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

/* Whether a section that follows the one on pages would only repeat it. */
static bool repeats_pages(const struct hl_printer *out, const struct hl_site_table *table)
{
	if (table->space != HL_SPACE_MAPPINGS || out->options->text.rows >= 0)
		return table->space == HL_SPACE_PAGES;
	for (size_t i = 0; i < table->sites.count; i++)
		if (hl_stacks_mapping_group(out->stacks, hl_sites_at(table, i)->node) != HL_MAPPED_PRIVATE)
			return false;
	return true;
}

void hl_text_write_growth(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_growth *growth = &view->growth;

	hl_print_end(out);
	if (view->data->history.is_cut)
		hl_print_wrap(out, HL_WARNING, "The moments after %s s cannot be read.",
		              hl_seconds(growth->to_ns).text);
	if (growth->points < HL_TREND_FEWEST_POINTS) {
		hl_print_wrap(out, HL_WARNING,
		              "Growth cannot be told: it takes %d moments, and this stretch has %zu. Let the "
		              "program work for longer.",
		              HL_TREND_FEWEST_POINTS, growth->points);
		return;
	}
	hl_print_wrap(out, HL_PLAIN, "Growth was judged at %zu moments from %s s to %s s.", growth->points,
	              hl_seconds(growth->from_ns).text, hl_seconds(growth->to_ns).text);
	char *caveat = hl_words_growth_caveat(growth);
	if (*caveat)
		hl_print_wrap(out, HL_WARNING, "%s", caveat);
	free(caveat);
	if (hl_growth_gain(growth, HL_TREND_GROWING) <= 0 && hl_growth_gain(growth, HL_TREND_FREED) <= 0)
		hl_print_heading(out, "%s: nothing%s%s", hl_words_trend_titles[HL_TREND_GROWING],
		                 growth->unseen_bytes_per_s > 0 ? " that heapline sees" : "",
		                 hl_words_estimated(hl_view_is_sampled(view)));
	for (int kind = 0; kind < HL_TREND_NONE; kind++) {
		bool pages_lead = view->combined.sites && growth->tables[kind][HL_SPACE_PAGES].gains.count;
		if (pages_lead)
			write_section(out, view, kind, HL_SPACE_PAGES);
		for (int space = 0; space < HL_SPACE_COUNT; space++)
			if (growth->tables[kind][space].gains.count &&
			    !(pages_lead && repeats_pages(out, growth->tables[kind][space].sites)))
				write_section(out, view, kind, space);
	}
}
