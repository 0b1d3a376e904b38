/* blame.h: groups sites by their blamed line, and ranks the lines or the sites by a cost. blamed_frame.h
 * says which line is blamed. Suppressed leaks are left out of the costs. */
#ifndef HL_ANALYSE_BLAME_BLAME_H
#define HL_ANALYSE_BLAME_BLAME_H

#include "report/model/growth.h"
#include "report/model/stacks.h"

enum { HL_BLAME_CALLERS = 3 };

struct hl_query {
	enum hl_cost cost;
	bool by_gain; /* ranks by the gain of a growth table, in place of the cost */
	size_t rows;
	int stacks;         /* the number of stacks to list under a row; -1 lists its callers instead */
	bool by_stack;      /* a row is one stack, and not a blamed line */
	bool with_negative; /* negative costs are ranked too, by their magnitude */
};

/* The rows or stacks beyond the limit: their number, and the sums of their positive and negative costs. */
struct hl_rest {
	int64_t count, gain, loss;
};

struct hl_ranked_stack {
	uint32_t node;
	int64_t value;
};

struct hl_blame_row {
	struct hl_frame frame; /* names the blamed line */
	uint32_t group;        /* of its sites: a line has a row for each */
	struct hl_costs costs;
	int64_t gain;       /* from a growth table; else 0 */
	int64_t value;      /* what the query ranks by */
	int64_t estimated;  /* the part of `value` from sites of hl_stacks_add_estimate */
	bool has_estimates; /* it has such sites, whatever their value */
	uint32_t node;      /* the stack, with by_stack; else 0 */
	struct hl_frame callers[HL_BLAME_CALLERS]; /* the costliest chain of callers, innermost first */
	size_t caller_count;
	int64_t cost_via_callers, cost_via_any; /* magnitudes, from the sites whose cost has the row's sign */
	HL_ARRAY(struct hl_ranked_stack) stacks;
	struct hl_rest other_stacks;
};

struct hl_ranking {
	struct hl_query query;
	struct hl_blame_row *rows; /* costliest first */
	size_t count;
	struct hl_rest others;
};

/* Both arguments must outlive the result, and the sites must not change meanwhile. */
struct hl_blame *hl_blame_new(const struct hl_stacks *stacks, const struct hl_site_table *table);
struct hl_blame *hl_blame_of_growth(const struct hl_stacks *stacks, const struct hl_growth_table *growth);
void hl_blame_free(struct hl_blame *blame);

/* The ranking may outlive the blame. */
void hl_blame_rank(struct hl_blame *blame, const struct hl_query *query, struct hl_ranking *ranking);
void hl_ranking_free(struct hl_ranking *ranking);

/* The node whose frame is blamed, in the stack of the site with this index. */
uint32_t hl_blame_node_of(const struct hl_blame *blame, size_t site);
/* The blamed line of the site with this index, as a number below hl_blame_line_count. */
size_t hl_blame_line_of(struct hl_blame *blame, size_t site);
/* The frame that names a blamed line: its id, and a copy as a row shows it. */
uint32_t hl_blame_line_frame(const struct hl_blame *blame, size_t line);
struct hl_frame hl_blame_line(const struct hl_blame *blame, size_t line);
size_t hl_blame_line_count(const struct hl_blame *blame);

/* The cost of a row's line or stack. The row may come from another blame over the same stacks. */
int64_t hl_blame_cost(const struct hl_blame *blame, const struct hl_blame_row *row, enum hl_cost cost);

#endif
