/* The sections that rank blamed lines by one cost, for the heap and the other spaces. */
#include "report/write/text/text.h"

#include "report/analyse/view/combined.h"

#include <sys/param.h>

enum { SPACE_ROWS = 2, LEAST_IN_SPACE = 64 << 10, FEWEST_COMBINED_ROWS = 3, MOST_COMBINED_ROWS = 10 };

static const struct section {
	const char *title; /* NULL where it depends on the view */
	enum hl_cost cost, second;
	int fewest_rows, most_rows;
} sections[] = {
	[HL_SECTION_PEAK] = { NULL, HL_COST_HELD_BYTES, HL_COST_HELD_BLOCKS, 3, 5 },
	[HL_SECTION_LEAKS] = { NULL, HL_COST_LIVE_BYTES, HL_COST_LIVE_BLOCKS, 3, 5 },
	[HL_SECTION_CALLS] = { "Most calls", HL_COST_ALLOCS, HL_COST_ALLOCATED_BYTES, 1, 3 },
	[HL_SECTION_TEMPORARY] = { "Most temporaries (freed before the thread's next allocation)",
	                           HL_COST_TEMPORARY, HL_COST_ALLOCS, 1, 3 },
	[HL_SECTION_ALLOCATED] = { "Most bytes allocated in all", HL_COST_ALLOCATED_BYTES, HL_COST_ALLOCS, 1,
	                           3 },
};

bool hl_text_has_section(const struct hl_printer *out, const struct hl_view *view, enum hl_section section)
{
	/* At a moment, the section on the peak shows what is live. */
	if (section == HL_SECTION_LEAKS && hl_view_is_moment(view))
		return false;
	return out->options->text.sections[section] &&
	       hl_sites_know(hl_view_heap(view), sections[section].cost);
}

static void rank(struct hl_printer *out, const struct hl_view *view, struct hl_blame *blame,
                 enum hl_cost cost, int rows, struct hl_ranking *ranking)
{
	struct hl_query query = hl_text_query(out, cost, rows);

	query.with_negative = view->comparison;
	hl_blame_rank(blame, &query, ranking);
}

static struct hl_columns columns_of(const struct hl_view *view, const struct hl_site_table *table,
                                    const struct section *section)
{
	return (struct hl_columns){ .is_signed = view->comparison,
		                    .total = view->comparison ? 0
		                                              : hl_sites_net_total(table).of[section->cost],
		                    .has_second = hl_sites_know(table, section->second) &&
		                                  !hl_space_rows[table->space].counts_pages,
		                    .marks_untouched = section->cost == HL_COST_HELD_BYTES &&
		                                       !view->comparison &&
		                                       hl_sites_know(table, HL_COST_RESIDENT_BYTES),
		                    .second = section->second };
}

static void write_suppressed(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_costs *suppressed = &hl_view_heap(view)->suppressed_total;
	int64_t blocks = suppressed->of[HL_COST_LIVE_BLOCKS];

	if (hl_costs_are_zero(suppressed))
		return;
	hl_print_indented(out, HL_FAINT, "Not listed: %s in %s suppressed block%s%s",
	                  hl_view_format(view, HL_COST_LIVE_BYTES, suppressed->of[HL_COST_LIVE_BYTES]).text,
	                  hl_view_format(view, HL_COST_LIVE_BLOCKS, blocks).text, hl_plural(blocks),
	                  out->options->text.print_suppressions ? "" : " (see --print-suppressions)");
}

static const char *title_of(const struct hl_view *view, enum hl_section id)
{
	if (id == HL_SECTION_LEAKS && view->end == HL_END_EXITED)
		return "Leaks (memory live at exit is not always a leak)";
	return sections[id].title ? sections[id].title : hl_view_title_of(view, sections[id].cost);
}

void hl_text_write_heading(struct hl_printer *out, const struct hl_view *view, const char *title,
                           bool is_empty)
{
	hl_print_heading(out, "%s%s%s", title,
	                 view->comparison ? (is_empty ? ": no change" : ": changes")
	                                  : (is_empty ? ": none" : ""),
	                 hl_words_estimated(hl_view_is_sampled(view)));
}

void hl_text_write_section(struct hl_printer *out, const struct hl_view *view, struct hl_blame *blame,
                           enum hl_section id, int spare)
{
	const struct section *section = &sections[id];
	/* A row takes two lines. A blank line, the title, the other rows and suppressed blocks take one
	 * each. */
	int rows = (spare - 3 - (id == HL_SECTION_LEAKS && hl_view_heap(view)->suppressed.count)) / 2;
	struct hl_columns columns = columns_of(view, hl_view_heap(view), section);
	struct hl_ranking ranking;

	rank(out, view, blame, section->cost, MAX(section->fewest_rows, MIN(rows, section->most_rows)),
	     &ranking);
	hl_text_write_heading(out, view, title_of(view, id), !ranking.count && !ranking.others.count);
	columns.blank_zeros = view->quality.lacks_profiles; /* a record does not have the second cost */
	hl_text_write_rows(out, &ranking, &columns);
	hl_ranking_free(&ranking);
	if (id == HL_SECTION_LEAKS)
		write_suppressed(out, view);
}

/* As many rows as the first screen has room for, but none that is too small to tell anything. */
static int count_combined_rows(struct hl_printer *out, const struct hl_view *view, struct hl_blame *blame)
{
	int lines = HL_TEXT_FIRST_SCREEN - (int)out->lines - 3, rows = 0;
	struct hl_ranking ranking;

	rank(out, view, blame, HL_COST_HELD_BYTES, MOST_COMBINED_ROWS, &ranking);
	for (const struct hl_blame_row *row = ranking.rows; row < ranking.rows + ranking.count;
	     row++, rows++) {
		lines -= row->caller_count ? 2 : 1;
		if ((lines < 0 && rows >= FEWEST_COMBINED_ROWS) ||
		    llabs(row->value) < llabs(ranking.rows->value) / 200)
			break;
	}
	hl_ranking_free(&ranking);
	return rows;
}

void hl_text_write_combined(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_site_table *table = view->combined.sites;
	struct hl_blame *blame = hl_blame_new(out->stacks, table);
	struct hl_columns columns = { .is_signed = view->comparison, .tells_estimates = true };
	struct hl_ranking ranking;

	if (!view->comparison)
		columns.total = table->total.of[HL_COST_HELD_BYTES];
	if (!view->comparison && view->combined.is_at_rss && !hl_view_is_filtered(view))
		columns.total = MAX(columns.total, view->footprint.private_bytes);
	rank(out, view, blame, HL_COST_HELD_BYTES, count_combined_rows(out, view, blame), &ranking);
	hl_text_write_heading(out, view, view->combined.title, !ranking.count && !ranking.others.count);
	hl_text_write_rows(out, &ranking, &columns);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

void hl_text_write_heap_peak(struct hl_printer *out, const struct hl_view *view)
{
	if (!hl_combined_misses_heap_peak(view))
		return;
	struct hl_blame *blame = hl_blame_new(out->stacks, hl_view_heap(view));
	struct hl_columns columns = columns_of(view, hl_view_heap(view), &sections[HL_SECTION_PEAK]);
	struct hl_ranking ranking;

	rank(out, view, blame, HL_COST_HELD_BYTES, SPACE_ROWS, &ranking);
	hl_text_write_heading(out, view, "The heap at its own peak", !ranking.count && !ranking.others.count);
	hl_text_write_rows(out, &ranking, &columns);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
}

/* Private mappings tell nothing more where the estimate has their pages, or where they are only reserved
 * beside a large heap. With -n they are shown all the same. */
static bool omits_private(const struct hl_printer *out, const struct hl_view *view, enum hl_space space)
{
	const struct hl_site_table *table = view->data->tables[space];
	int64_t heap = hl_view_heap(view)->total.of[HL_COST_HELD_BYTES];
	struct hl_costs sum = { 0 };

	if (space != HL_SPACE_MAPPINGS || out->options->text.rows >= 0)
		return false;
	if (view->combined.sites)
		return true;
	if (view->comparison || !hl_sites_know(table, HL_COST_RESIDENT_BYTES) ||
	    !hl_matters_beside_heap(heap, 0))
		return false;
	for (size_t i = 0; i < table->sites.count; i++)
		if (hl_stacks_mapping_group(out->stacks, hl_sites_at(table, i)->node) == HL_MAPPED_PRIVATE)
			hl_costs_add(&sum, &hl_sites_at(table, i)->costs);
	return hl_costs_are_mostly_untouched(&sum) && sum.of[HL_COST_RESIDENT_BYTES] < heap / 100 &&
	       sum.of[HL_COST_AT_RSS_BYTES] >= sum.of[HL_COST_HELD_BYTES] - sum.of[HL_COST_HELD_BYTES] / 10;
}

/* The sites that the space's section has. To be freed. */
static struct hl_site_table *sites_to_show(const struct hl_printer *out, const struct hl_view *view,
                                           enum hl_space space)
{
	const struct hl_site_table *table = view->data->tables[space];
	struct hl_site_table *shown = hl_sites_new(space);
	bool omits = omits_private(out, view, space);

	shown->unknown = table->unknown;
	for (size_t i = 0; i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		if (!omits || hl_stacks_mapping_group(out->stacks, site->node) != HL_MAPPED_PRIVATE)
			hl_sites_add(shown, site->node, &site->costs);
	}
	return shown;
}

bool hl_text_has_space(const struct hl_printer *out, const struct hl_view *view, enum hl_space space)
{
	int64_t bytes = 0;

	if (!view->data->tables[space] || !out->options->text.sections[HL_SECTION_PEAK])
		return false;
	if (space == HL_SPACE_POOLS) /* the program has asked for it */
		return view->data->tables[space]->sites.count;
	if (space == HL_SPACE_PAGES && view->combined.sites)
		return hl_combined_misses_pages_peak(view);

	struct hl_site_table *table = sites_to_show(out, view, space);
	for (size_t i = 0; i < table->sites.count; i++)
		bytes = hl_sum(bytes, llabs(hl_sites_at(table, i)->costs.of[HL_COST_HELD_BYTES]));
	hl_sites_free(table);
	return bytes >= LEAST_IN_SPACE &&
	       bytes >= llabs(hl_view_combined(view)->total.of[HL_COST_HELD_BYTES]) / 100;
}

static void write_left_in_pools(struct hl_printer *out, const struct hl_view *view, struct hl_blame *blame)
{
	const struct section *section = &sections[HL_SECTION_LEAKS];
	struct hl_columns columns = columns_of(view, view->data->tables[HL_SPACE_POOLS], section);
	struct hl_ranking ranking;

	rank(out, view, blame, section->cost, SPACE_ROWS, &ranking);
	if (ranking.count) {
		hl_print_indented(out, HL_PLAIN, "Neither freed nor reset at the end:");
		hl_text_write_rows(out, &ranking, &columns);
	}
	hl_ranking_free(&ranking);
}

void hl_text_write_space(struct hl_printer *out, const struct hl_view *view, enum hl_space space)
{
	struct hl_site_table *table = sites_to_show(out, view, space);
	bool is_whole = table->sites.count == view->data->tables[space]->sites.count;
	const struct section *section = &sections[HL_SECTION_PEAK];
	struct hl_blame *blame = hl_blame_new(out->stacks, table);
	struct hl_columns columns = columns_of(view, table, section);
	struct hl_ranking ranking;

	hl_print_end(out);
	hl_print_draft(out, "%s%s: %s", hl_space_rows[space].section, is_whole ? "" : ", other than private",
	               hl_view_format(view, section->cost, table->total.of[section->cost]).text);
	if (!hl_view_is_moment(view))
		hl_print_draft(
			out, " at its own peak, %s at the end",
			hl_view_format(view, HL_COST_LIVE_BYTES, table->total.of[HL_COST_LIVE_BYTES]).text);
	hl_print_wrap_draft(out, NULL, HL_STRONG);
	if (space == HL_SPACE_POOLS)
		hl_text_write_pools(out, view);
	rank(out, view, blame, section->cost, SPACE_ROWS, &ranking);
	if (space == HL_SPACE_POOLS && ranking.count)
		hl_print_indented(out, HL_PLAIN, "Held%s:", hl_view_is_moment(view) ? "" : " at that peak");
	hl_text_write_rows(out, &ranking, &columns);
	hl_ranking_free(&ranking);
	if (space == HL_SPACE_POOLS && hl_text_has_section(out, view, HL_SECTION_LEAKS))
		write_left_in_pools(out, view, blame);
	hl_blame_free(blame);
	hl_sites_free(table);
}

void hl_text_write_suppressions(struct hl_printer *out, const struct hl_view *view)
{
	hl_print_heading(out, "Suppressions%s%s", view->rule_uses.count ? "" : ": none match",
	                 hl_words_estimated(hl_view_is_sampled(view)));
	for (size_t i = 0; i < view->rule_uses.count; i++) {
		const struct hl_rule_use *use = &view->rule_uses.items[i];
		hl_print_put(out, HL_PLAIN, "  %10s %9s block%-1s  %-8s  %s%s",
		             hl_view_format(view, HL_COST_LIVE_BYTES, use->bytes).text,
		             hl_view_format(view, HL_COST_LIVE_BLOCKS, use->blocks).text,
		             hl_plural(use->blocks), hl_rule_source_names[use->source],
		             use->source == HL_RULE_BUILT_IN ? "" : "leak:", use->pattern);
		hl_print_end(out);
	}
}
