/* blame.h: groups sites by their place: the innermost frame that is not runtime code. A place is a source
 * line, or a whole function where no line is known. */
#ifndef HL_ANALYSE_BLAME_H
#define HL_ANALYSE_BLAME_H

#include "report/model/details.h"
#include "report/model/stacks.h"

enum { HL_BLAME_ROWS = 5, HL_BLAME_CALLERS = 3 };

struct hl_blame_row {
	struct hl_frame place;
	struct hl_costs costs;
	struct hl_frame callers[HL_BLAME_CALLERS]; /* the costliest way to the place, innermost first */
	size_t caller_count;
	int64_t by_callers, by_all; /* the positive cost that came that way, and that came any way */
};

struct hl_ranking {
	struct hl_blame_row rows[HL_BLAME_ROWS];
	size_t count;
	int64_t other_places, other_cost;
};

/* Both must outlive it and stay as they are. */
struct hl_blame *hl_blame_new(const struct hl_stacks *stacks, const struct hl_details *details);
void hl_blame_free(struct hl_blame *blame);

/* The places whose cost is above 0, highest first. */
void hl_blame_rank(struct hl_blame *blame, enum hl_cost cost, struct hl_ranking *ranking);

/* The cost of a place, which may come from another blame over the same stacks. */
int64_t hl_blame_cost(const struct hl_blame *blame, const struct hl_frame *place, enum hl_cost cost);

#endif
