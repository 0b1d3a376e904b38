#include "report/analyse/blame/group_sums.h"

#include <sys/param.h>

static int64_t size_of(const struct hl_group_sum *sum)
{
	return MAX(sum->own_peak,
	           MAX(llabs(sum->costs.of[HL_COST_HELD_BYTES]), llabs(sum->costs.of[HL_COST_LIVE_BYTES])));
}

static int largest_first(const void *left, const void *right)
{
	const struct hl_group_sum *a = left, *b = right;

	return size_of(a) != size_of(b) ? HL_COMPARE(size_of(b), size_of(a)) : HL_COMPARE(a->group, b->group);
}

struct hl_group_sums hl_group_sums_of(const struct hl_view *view, enum hl_space space)
{
	const struct hl_site_table *table = view->data ? view->data->tables[space] : NULL;
	struct hl_set by_group = HL_SET(uint32_t, struct hl_group_sum);
	struct hl_group_sums sums = { 0 };

	if (!table)
		return sums;
	for (size_t i = 0; i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		struct hl_group_sum *sum =
			hl_set_entry(&by_group, &hl_stacks_node(view->stacks, site->node)->group);
		hl_costs_add(&sum->costs, &site->costs);
		sum->own_peak = -1;
	}
	for (size_t i = 0; !table->is_filtered && i < view->data->pool_peaks.count; i++) {
		const struct hl_pool_peak *peak = &view->data->pool_peaks.items[i];
		uint32_t id = hl_set_find(&by_group, &peak->group);
		struct hl_group_sum *sum = id ? hl_set_at(&by_group, id) : NULL;
		/* Blocks that came with a new name may have been more at the peak of all pools. */
		if (sum)
			sum->own_peak = MAX(peak->bytes, sum->costs.of[HL_COST_HELD_BYTES]);
	}
	for (size_t id = 1; id <= by_group.count; id++)
		HL_PUSH(sums, *(struct hl_group_sum *)hl_set_at(&by_group, id));
	hl_set_clear(&by_group);
	HL_SORT(sums, largest_first);
	return sums;
}
