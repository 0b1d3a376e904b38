#include "report/analyse/budget/result.h"

void hl_budget_results_free(struct hl_budget_results *results)
{
	for (size_t i = 0; i < results->count; i++) {
		free(results->items[i].uses);
		free(results->items[i].process);
		hl_string_list_free(&results->items[i].blockers);
		hl_ranking_free(&results->items[i].sites);
	}
	free(results->items);
}

const char *hl_budget_status_name(enum hl_budget_status status)
{
	static const char *const names[] = {
		[HL_BUDGET_KEPT] = "kept",
		[HL_BUDGET_BROKEN] = "broken",
		[HL_BUDGET_UNKNOWN] = "unknown",
	};

	return names[status];
}
