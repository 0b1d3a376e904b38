#include "report/model/details.h"

#include "report/util/figures.h"

void hl_costs_add(struct hl_costs *sum, const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		sum->of[cost] = hl_sum(sum->of[cost], costs->of[cost]);
}

bool hl_costs_are_zero(const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (costs->of[cost])
			return false;
	return true;
}

struct hl_details *hl_details_new(void)
{
	struct hl_details *details = hl_alloc(1, sizeof *details);

	details->sites = HL_SET(uint32_t, struct hl_site);
	return details;
}

void hl_details_free(struct hl_details *details)
{
	if (!details)
		return;
	hl_set_clear(&details->sites);
	free(details->timeline.items);
	hl_notes_free(&details->notes);
	free(details);
}

void hl_details_add(struct hl_details *details, uint32_t node, const struct hl_costs *costs)
{
	struct hl_site *site = hl_set_entry(&details->sites, &node);

	hl_costs_add(&site->costs, costs);
	hl_costs_add(&details->total, costs);
}
