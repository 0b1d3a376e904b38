/* blame.h: groups sites by the place (blamed_line.h) of the frame that is blamed (blamed_frame.h). Leaked
 * costs are without what is suppressed. */
#ifndef HL_ANALYSE_BLAME_BLAME_H
#define HL_ANALYSE_BLAME_BLAME_H

#include "report/model/details.h"
#include "report/model/stacks.h"

enum { HL_BLAME_CALLERS = 3 };

struct hl_query {
	enum hl_cost cost;
	size_t rows;
	int stacks;     /* how many of its stacks a row gets; -1 for its callers instead */
	bool by_stack;  /* a row is one stack, and not a place */
	bool both_ways; /* costs below 0 count too, by their size */
};

/* What did not fit. */
struct hl_rest {
	int64_t count, gain, loss;
};

struct hl_blame_row {
	struct hl_frame place;
	struct hl_costs costs;
	uint32_t node;                             /* of a row that is one stack, else 0 */
	struct hl_frame callers[HL_BLAME_CALLERS]; /* the costliest way to the place, innermost first */
	size_t caller_count;
	int64_t by_callers, by_all; /* of the cost with the row's sign: what came that way, and any way */
	HL_ARRAY(struct hl_site) stacks;
	struct hl_rest other_stacks;
};

struct hl_ranking {
	struct hl_query query;
	struct hl_blame_row *rows; /* costliest first */
	size_t count;
	struct hl_rest others;
};

/* Both must outlive it. The details must stay as they are. */
struct hl_blame *hl_blame_new(const struct hl_stacks *stacks, const struct hl_details *details);
void hl_blame_free(struct hl_blame *blame);

/* The ranking may outlive the blame. */
void hl_blame_rank(struct hl_blame *blame, const struct hl_query *query, struct hl_ranking *ranking);
void hl_ranking_free(struct hl_ranking *ranking);

/* Of the site with this index: the node of its stack whose frame is blamed. */
uint32_t hl_blame_node_of(const struct hl_blame *blame, size_t site);
/* The place of the site with this index, as a number below the count. */
size_t hl_blame_place_of(struct hl_blame *blame, size_t site);
/* The frame that names the place of some site: its id, and as a row shows it. */
uint32_t hl_blame_place_frame(const struct hl_blame *blame, size_t place);
struct hl_frame hl_blame_place(const struct hl_blame *blame, size_t place);
size_t hl_blame_place_count(const struct hl_blame *blame);

/* The cost of a row's place or stack. The row may come from another blame over the same stacks. */
int64_t hl_blame_cost(const struct hl_blame *blame, const struct hl_blame_row *row, enum hl_cost cost);

#endif
