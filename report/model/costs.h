/* costs.h: what a call stack costs. */
#ifndef HL_MODEL_COSTS_H
#define HL_MODEL_COSTS_H

#include <stdbool.h>
#include <stdint.h>

enum hl_cost {
	HL_COST_ALLOCS,
	HL_COST_ALLOCATED_BYTES,
	HL_COST_REQUESTED_BYTES,
	HL_COST_TEMPORARY,
	HL_COST_PEAK_BYTES,
	HL_COST_PEAK_BLOCKS,
	HL_COST_LEAKED_BLOCKS,
	HL_COST_LEAKED_BYTES,
	HL_COST_COUNT,
};

#define HL_COST_BIT(cost) (1U << (cost))

/* Within +-INT64_MAX. Negative only in a difference, or where frees could not be charged to their stack. */
struct hl_costs {
	int64_t of[HL_COST_COUNT];
};

void hl_costs_add(struct hl_costs *sum, const struct hl_costs *costs);
void hl_costs_subtract(struct hl_costs *difference, const struct hl_costs *costs);
void hl_costs_negate(struct hl_costs *costs);
bool hl_costs_are_zero(const struct hl_costs *costs);

/* Of a figure that is not known exactly. */
struct hl_bounds {
	int64_t low, high;
};

struct hl_site {
	uint32_t node;
	uint32_t scope; /* see threading.h; 0 in a site that is a sum over threads and tags */
	struct hl_costs costs;
};

#endif
