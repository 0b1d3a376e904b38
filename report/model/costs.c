#include "report/model/costs.h"

#include "report/util/figures.h"

void hl_costs_add(struct hl_costs *sum, const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		sum->of[cost] = hl_sum(sum->of[cost], costs->of[cost]);
}

void hl_costs_subtract(struct hl_costs *difference, const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		difference->of[cost] = hl_sum(difference->of[cost], -costs->of[cost]);
}

void hl_costs_negate(struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		costs->of[cost] = -costs->of[cost];
}

bool hl_costs_are_zero(const struct hl_costs *costs)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		if (costs->of[cost])
			return false;
	return true;
}
