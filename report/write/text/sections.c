#include "report/write/text/text.h"

#include <sys/param.h>

enum { MAPPING_ROWS = 2, LEAST_MAPPED = 64 << 10 };

static const struct section {
	const char *title; /* NULL where it depends on the view */
	enum hl_cost cost, second;
	int fewest_rows, most_rows;
} sections[] = {
	[HL_SECTION_PEAK] = { NULL, HL_COST_PEAK_BYTES, HL_COST_PEAK_BLOCKS, 3, 5 },
	[HL_SECTION_LEAKS] = { NULL, HL_COST_LEAKED_BYTES, HL_COST_LEAKED_BLOCKS, 3, 5 },
	[HL_SECTION_CALLS] = { "Most calls", HL_COST_ALLOCS, HL_COST_ALLOCATED_BYTES, 1, 3 },
	[HL_SECTION_TEMPORARY] = { "Most temporaries (freed before the thread's next allocation)",
	                           HL_COST_TEMPORARY, HL_COST_ALLOCS, 1, 3 },
	[HL_SECTION_ALLOCATED] = { "Most bytes allocated in all", HL_COST_ALLOCATED_BYTES, HL_COST_ALLOCS, 1,
	                           3 },
};

bool hl_text_has_section(const struct hl_page *page, const struct hl_details *details,
                         enum hl_section section)
{
	/* At a moment, the first section has what is live. */
	if (section == HL_SECTION_LEAKS && hl_options_want_moments(&page->report->options))
		return false;
	return page->report->options.text.sections[section] &&
	       hl_details_know(details, sections[section].cost);
}

static void rank(struct hl_page *page, const struct hl_details *details, struct hl_blame *blame,
                 enum hl_cost cost, int rows, struct hl_ranking *ranking)
{
	struct hl_query query = hl_text_query(page, cost, rows);

	query.with_negative = details->difference;
	hl_blame_rank(blame, &query, ranking);
}

static struct hl_columns columns_of(const struct hl_details *details, const struct section *section,
                                    bool is_signed)
{
	return (struct hl_columns){ .is_signed = is_signed,
		                    .total = is_signed ? 0 : hl_details_net_total(details).of[section->cost],
		                    .has_second = hl_details_know(details, section->second),
		                    .second = section->second };
}

static void write_suppressed(struct hl_page *page, const struct hl_details *details)
{
	struct hl_costs hidden = hl_details_suppressed(details);
	int64_t blocks = hidden.of[HL_COST_LEAKED_BLOCKS];
	bool is_signed = details->difference;

	if (hl_costs_are_zero(&hidden))
		return;
	hl_page_put(page, HL_PLAIN, "  ");
	hl_page_wrap(page, HL_FAINT, "Not listed: %s in %s suppressed block%s%s",
	             hl_words_figure(HL_COST_LEAKED_BYTES, hidden.of[HL_COST_LEAKED_BYTES], is_signed).text,
	             hl_words_figure(HL_COST_LEAKED_BLOCKS, blocks, is_signed).text, hl_plural(blocks),
	             page->report->options.text.print_suppressions ? "" : " (see --print-suppressions)");
}

/* To be freed. */
static char *title_of(const struct hl_process *view, enum hl_section id)
{
	if (id == HL_SECTION_PEAK)
		return hl_words_title(view, HL_COST_PEAK_BYTES);
	if (sections[id].title)
		return hl_copy(sections[id].title);
	if (hl_end_of(view) == HL_END_EXITED && (!view->merged || view->record.complete))
		return hl_copy("Leaks (memory live at exit is not always a leak)");
	return hl_copy(hl_words_live(view));
}

void hl_text_write_heading(struct hl_page *page, const struct hl_details *details, const char *title,
                           bool is_empty)
{
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "%s%s%s", title,
	             details->difference ? (is_empty ? ": no change" : ": changes")
	                                 : (is_empty ? ": none" : ""),
	             hl_words_estimated(details->is_sampled));
}

void hl_text_write_section(struct hl_page *page, const struct hl_process *view, struct hl_blame *blame,
                           enum hl_section id, int spare)
{
	const struct hl_details *details = view->details;
	const struct section *section = &sections[id];
	/* Two lines for each row. The others are a blank one, the title, the rest, and what is suppressed. */
	int rows = (spare - 3 - (id == HL_SECTION_LEAKS && details->suppressed)) / 2;
	struct hl_columns columns = columns_of(details, section, details->difference);
	struct hl_ranking ranking;

	rank(page, details, blame, section->cost, MAX(section->fewest_rows, MIN(rows, section->most_rows)),
	     &ranking);
	char *title = title_of(view, id);
	hl_text_write_heading(page, details, title, !ranking.count && !ranking.others.count);
	free(title);
	columns.blank_zeros = view->lacks_profiles; /* a record does not tell */
	hl_text_write_rows(page, &ranking, &columns);
	hl_ranking_free(&ranking);
	if (id == HL_SECTION_LEAKS)
		write_suppressed(page, details);
}

bool hl_text_has_mappings(const struct hl_page *page, const struct hl_details *details)
{
	const struct hl_details *mappings = details->mappings;

	if (!mappings || !page->report->options.text.sections[HL_SECTION_PEAK])
		return false;
	enum hl_cost cost = HL_COST_PEAK_BYTES;
	int64_t moved = 0;
	for (size_t i = 0; i < mappings->sites.count; i++)
		moved = hl_sum(moved, llabs(hl_details_site(mappings, i)->costs.of[cost]));
	return moved >= LEAST_MAPPED && moved >= llabs(details->total.of[cost]) / 100;
}

void hl_text_write_mappings(struct hl_page *page, const struct hl_process *view)
{
	const struct hl_details *details = view->details, *mappings = details->mappings;
	const struct section *section = &sections[HL_SECTION_PEAK];
	bool is_signed = details->difference;
	struct hl_blame *blame = hl_blame_new(&page->report->stacks, mappings);
	struct hl_columns columns = columns_of(mappings, section, is_signed);
	struct hl_ranking ranking;
	char *title =
		hl_format("Mapped with mmap, outside the heap: %s",
	                  hl_words_figure(section->cost, mappings->total.of[section->cost], is_signed).text);

	if (!view->at.asked.kind)
		hl_append(&title, " at its own peak, %s at the end",
		          hl_words_figure(HL_COST_LEAKED_BYTES, mappings->total.of[HL_COST_LEAKED_BYTES],
		                          is_signed)
		                  .text);
	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "%s", title);
	rank(page, details, blame, section->cost, MAPPING_ROWS, &ranking);
	hl_text_write_rows(page, &ranking, &columns);
	hl_ranking_free(&ranking);
	hl_blame_free(blame);
	free(title);
}

void hl_text_write_suppressions(struct hl_page *page, const struct hl_details *details)
{
	bool is_signed = details->difference;

	hl_page_end(page);
	hl_page_wrap(page, HL_STRONG, "Suppressions%s%s", details->rule_uses.count ? "" : ": none match",
	             hl_words_estimated(details->is_sampled));
	for (size_t i = 0; i < details->rule_uses.count; i++) {
		const struct hl_rule_use *use = &details->rule_uses.items[i];
		hl_page_put(page, HL_PLAIN, "  %10s %9s block%-1s  %-8s  %s%s",
		            hl_words_figure(HL_COST_LEAKED_BYTES, use->bytes, is_signed).text,
		            hl_words_figure(HL_COST_LEAKED_BLOCKS, use->blocks, is_signed).text,
		            hl_plural(use->blocks), hl_rule_source_name(use->source),
		            use->source == HL_RULE_BUILT_IN ? "" : "leak:", use->pattern);
		hl_page_end(page);
	}
}
