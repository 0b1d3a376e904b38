/* excess.h: the blamed lines at which one process holds more than another, each at its own peak. */
#ifndef HL_ANALYSE_BLAME_EXCESS_H
#define HL_ANALYSE_BLAME_EXCESS_H

#include "report/analyse/blame/blame.h"

struct hl_excess {
	struct hl_ranking ranking; /* its costs are differences */
	int64_t *held;             /* for each row, what its line holds in the heavy process */
};

void hl_excess_find(const struct hl_stacks *stacks, const struct hl_site_table *heavy,
                    const struct hl_site_table *usual, const struct hl_query *query,
                    struct hl_excess *excess);
void hl_excess_free(struct hl_excess *excess);

#endif
