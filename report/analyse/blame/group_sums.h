/* group_sums.h: adds up the sites of each pool name, or of each kind of mapping. */
#ifndef HL_ANALYSE_BLAME_GROUP_SUMS_H
#define HL_ANALYSE_BLAME_GROUP_SUMS_H

#include "report/model/view.h"

struct hl_group_sum {
	uint32_t group; /* in the view's stacks; 0 for the sites that have none */
	struct hl_costs costs;
	int64_t own_peak; /* of pools, in an unfiltered view of one whole process; else -1 */
};

struct hl_group_sums {
	struct hl_group_sum *items; /* to be freed */
	size_t count, capacity;
};

/* The largest come first. Empty if the view lacks the space. */
struct hl_group_sums hl_group_sums_of(const struct hl_view *view, enum hl_space space);

#endif
