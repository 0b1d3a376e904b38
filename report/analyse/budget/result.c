#include "report/analyse/budget/result.h"

void hl_verdicts_free(struct hl_verdicts *verdicts)
{
	for (size_t i = 0; i < verdicts->count; i++) {
		free(verdicts->items[i].uses);
		free(verdicts->items[i].process);
		hl_string_list_free(&verdicts->items[i].doubts);
		hl_ranking_free(&verdicts->items[i].sites);
	}
	free(verdicts->items);
}

const char *hl_outcome_name(enum hl_outcome outcome)
{
	static const char *const names[] = {
		[HL_OUTCOME_KEPT] = "kept",
		[HL_OUTCOME_BROKEN] = "broken",
		[HL_OUTCOME_UNKNOWN] = "unknown",
	};

	return names[outcome];
}
