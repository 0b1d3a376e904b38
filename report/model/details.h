/* details.h: what a profile adds to a record: the costs of each stack, the timeline and the sizes. */
#ifndef HL_MODEL_DETAILS_H
#define HL_MODEL_DETAILS_H

#include "common/profile.h"
#include "report/util/error.h"
#include "report/util/set.h"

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

/* Within +-INT64_MAX. Negative only in a difference, or where frees could not be charged to their stack. */
struct hl_costs {
	int64_t of[HL_COST_COUNT];
};

void hl_costs_add(struct hl_costs *sum, const struct hl_costs *costs);
bool hl_costs_are_zero(const struct hl_costs *costs);

struct hl_site {
	uint32_t node;
	struct hl_costs costs;
};

struct hl_details {
	struct hl_set sites; /* of struct hl_site, by their node in the report's hl_stacks */
	struct hl_costs total;
	HL_ARRAY(struct hl_point) timeline;
	int64_t sizes[HL_SIZE_BUCKETS]; /* calls for each bucket of requested sizes */
	struct hl_notes notes;          /* why names are missing */
};

struct hl_details *hl_details_new(void);
/* Takes NULL too. */
void hl_details_free(struct hl_details *details);
void hl_details_add(struct hl_details *details, uint32_t node, const struct hl_costs *costs);

/* `index` counts from 0. */
static inline const struct hl_site *hl_details_site(const struct hl_details *details, size_t index)
{
	return hl_set_at(&details->sites, index + 1);
}

#endif
