#include "report/model/totals.h"

/* Where a total comes from: a figure of the record, or a sum over the heap's sites. */
enum source { RECORD, SITES, SUPPRESSED_SITES };

static const struct total_row {
	const char *key;
	enum hl_cost cost;
	bool is_compared; /* a difference shows it too */
	enum source source;
	enum hl_figure_id figure; /* of the record */
} rows[HL_TOTAL_COUNT] = {
	[HL_TOTAL_PEAK] = { "peak", HL_COST_HELD_BYTES, true, RECORD, HL_FIGURE_HELD },
	[HL_TOTAL_LIVE] = { "live", HL_COST_LIVE_BYTES, true, RECORD, HL_FIGURE_LIVE },
	[HL_TOTAL_LIVE_BLOCKS] = { "live_blocks", HL_COST_LIVE_BLOCKS, .source = SITES },
	[HL_TOTAL_SUPPRESSED] = { "suppressed", HL_COST_LIVE_BYTES, true, .source = SUPPRESSED_SITES },
	[HL_TOTAL_ALLOCS] = { "allocs", HL_COST_ALLOCS, true, RECORD, HL_FIGURE_ALLOCS },
	[HL_TOTAL_FREES] = { "frees", HL_COST_ALLOCS, false, RECORD, HL_FIGURE_FREES },
	[HL_TOTAL_TEMPORARY] = { "temporary", HL_COST_TEMPORARY, true, .source = SITES },
	[HL_TOTAL_ALLOCATED] = { "allocated", HL_COST_ALLOCATED_BYTES, true, .source = SITES },
	[HL_TOTAL_REQUESTED] = { "requested", HL_COST_REQUESTED_BYTES, .source = SITES },
};

static int64_t of_record(const struct hl_view *side, const struct total_row *row)
{
	return side->quality.has_figures && hl_view_knows(side, row->cost) ? side->figures[row->figure] : -1;
}

/* Whether the sites add up to this cost of the whole process. */
static bool sites_are_whole(const struct hl_view *side, enum hl_cost cost)
{
	return side->data && !side->quality.sites_are_stale && hl_sites_know(hl_view_heap(side), cost);
}

/* In a difference the view's sites hold the change, so the new total is the old total plus their sum. */
static void add_up_sites(struct hl_total *total, const struct hl_view *view, const struct total_row *row)
{
	const struct hl_site_table *heap = hl_view_heap(view),
				   *old = view->old ? hl_view_heap(view->old) : NULL;

	if (row->source == SUPPRESSED_SITES) {
		total->old = old ? old->suppressed_total.of[row->cost] : 0;
		total->value = hl_sum(total->old, heap->suppressed_total.of[row->cost]);
		total->is_shown = (total->value || total->old) && !heap->is_filtered &&
		                  (old ? hl_sites_know(heap, row->cost) : sites_are_whole(view, row->cost));
	} else {
		total->old = old ? hl_sites_whole(old).of[row->cost] : 0;
		total->value = hl_sum(total->old, hl_sites_whole(heap).of[row->cost]);
		total->is_shown =
			sites_are_whole(view, row->cost) &&
			(!old || (sites_are_whole(view->old, row->cost) && !hl_view_lacks_profiles(view)));
		total->is_lower_bound = view->quality.lacks_profiles;
	}
}

/* A VmHWM that was sampled before the end is only a lower bound, so a difference takes it as unknown. */
static struct hl_total peak_rss(const struct hl_view *view)
{
	const struct hl_view *old = view->old;

	return (struct hl_total){
		.key = "peak_rss",
		.is_bytes = true,
		.is_shown = !hl_view_is_moment(view),
		.is_lower_bound = view->quality.rss_is_old,
		.value = old && view->quality.rss_is_old ? -1 : view->figures[HL_FIGURE_VMHWM],
		.old = !old || old->quality.rss_is_old ? -1 : old->figures[HL_FIGURE_VMHWM],
	};
}

/* The estimated pages, at their own peak or at the moment. */
static struct hl_total pages(const struct hl_view *view)
{
	struct hl_total total = { "pages", .is_bytes = true, .is_shown = view->combined.sites };

	if (!total.is_shown)
		return total;
	const struct hl_site_table *old = view->old ? view->old->data->tables[HL_SPACE_PAGES] : NULL;
	total.old = old ? hl_sites_whole(old).of[HL_COST_HELD_BYTES] : 0;
	total.value =
		hl_sum(total.old, hl_sites_whole(view->data->tables[HL_SPACE_PAGES]).of[HL_COST_HELD_BYTES]);
	return total;
}

struct hl_totals hl_totals_of(const struct hl_view *view)
{
	bool has_counters = hl_view_has_counters(view) && (!view->old || hl_view_has_counters(view->old));
	struct hl_totals totals;

	for (int id = 0; id < HL_TOTAL_PAGES; id++) {
		const struct total_row *row = &rows[id];
		struct hl_total *total = &totals.of[id];

		*total = (struct hl_total){ row->key, hl_cost_is_bytes(row->cost),
			                    .is_shown = row->source == RECORD };
		if (row->source == RECORD) {
			total->value = of_record(view, row);
			total->old = view->old ? of_record(view->old, row) : -1;
		} else if (view->data) {
			add_up_sites(total, view, row);
		}
		total->is_shown &=
			view->old ? row->is_compared : view->quality.has_figures || id == HL_TOTAL_PEAK;
		total->is_shown &= has_counters || hl_cost_rows[row->cost].kind != HL_KIND_COUNTER;
	}
	totals.of[HL_TOTAL_PEAK].is_shown =
		!hl_view_is_moment(view) || (!view->old && totals.of[HL_TOTAL_PEAK].value < 0);
	totals.of[HL_TOTAL_PEAK].is_small =
		!view->quality.has_figures && view->process && !view->process->never_seen;
	totals.of[HL_TOTAL_LIVE_BLOCKS].is_shown &= totals.of[HL_TOTAL_LIVE_BLOCKS].value > 0;
	totals.of[HL_TOTAL_REQUESTED].is_shown &= !view->quality.has_requested_sizes;
	totals.of[HL_TOTAL_PAGES] = pages(view);
	totals.of[HL_TOTAL_PEAK_RSS] = peak_rss(view);
	return totals;
}
