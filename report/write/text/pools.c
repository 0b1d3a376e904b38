/* The table of the program's own pools, with a row for each name. */
#include "report/write/text/text.h"

#include "report/analyse/blame/group_sums.h"

#include <sys/param.h>

enum { USUAL_ROWS = 4 };

static void put_cells(struct hl_printer *out, enum hl_style style, const char *held, const char *live,
                      const char *allocs)
{
	if (held)
		hl_print_put(out, style == HL_PLAIN ? HL_ACCENT : style, " %11s", held);
	if (live)
		hl_print_put(out, style, " %11s", live);
	if (allocs)
		hl_print_put(out, style, " %13s", allocs);
}

void hl_text_write_pools(struct hl_printer *out, const struct hl_view *view)
{
	const struct hl_site_table *table = view->data->tables[HL_SPACE_POOLS];
	struct hl_group_sums sums = hl_group_sums_of(view, HL_SPACE_POOLS);
	size_t shown = MIN(sums.count, hl_printer_rows(out, USUAL_ROWS));
	bool has_own_peaks = sums.count && sums.items[0].own_peak >= 0, has_end = !hl_view_is_moment(view);
	bool has_allocs = hl_sites_know(table, HL_COST_ALLOCS);

	if (shown) {
		put_cells(out, HL_FAINT, has_own_peaks ? "own peak" : "held", has_end ? "at the end" : NULL,
		          has_allocs ? "allocs" : NULL);
		hl_print_cut(out, HL_FAINT, "  pool");
	}
	for (const struct hl_group_sum *sum = sums.items; shown && sum < sums.items + shown; sum++) {
		const int64_t *of = sum->costs.of;
		const struct hl_group *group = hl_stacks_group(view->stacks, sum->group);
		struct hl_figure held =
			hl_view_format(view, HL_COST_HELD_BYTES,
		                       sum->own_peak >= 0 ? sum->own_peak : of[HL_COST_HELD_BYTES]);
		struct hl_figure live = hl_view_format(view, HL_COST_LIVE_BYTES, of[HL_COST_LIVE_BYTES]);
		struct hl_figure allocs = hl_view_format(view, HL_COST_ALLOCS, of[HL_COST_ALLOCS]);
		put_cells(out, HL_PLAIN, held.text, has_end ? live.text : NULL,
		          has_allocs ? allocs.text : NULL);
		hl_print_cut(out, HL_STRONG, "  %s", group ? hl_group_label(group) : "(unknown)");
	}
	hl_print_more(out, sums.count, shown, HL_SEE_ROWS);
	free(sums.items);
}
