#include "report/model/details.h"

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
	hl_details_free(details->mappings);
	hl_history_free(&details->history);
	hl_notes_free(&details->suppressions);
	free(details->advice.items);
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
