/* outline.h: what matters most of a threading: its heaviest scopes as the lines of a tree, and the place that
 * costs each thread most. */
#ifndef HL_ANALYSE_BLAME_OUTLINE_H
#define HL_ANALYSE_BLAME_OUTLINE_H

#include "report/model/stacks.h"
#include "report/model/threading.h"

enum hl_outline_kind {
	HL_OUTLINE_SCOPE, /* with all that is within it */
	HL_OUTLINE_SELF,  /* what a scope has outside its children */
	HL_OUTLINE_REST,  /* the children that are not shown */
};

struct hl_outline_line {
	enum hl_outline_kind kind;
	uint32_t scope, depth; /* a thread has depth 0 */
	struct hl_costs costs;
	int64_t count;       /* of the threads, or the tags at any depth, that a rest stands for */
	int64_t freed_bytes; /* only in a malloc-tag snapshot */
};

struct hl_outline {
	struct hl_outline_line *items;
	size_t count, capacity;
};

struct hl_outline_query {
	bool has_tags;
	bool hides_idle; /* leaves out scopes that have no costs, unless their visits are asked for */
	bool shows_visits;
	size_t scopes, lines; /* at most. One scope may take more lines */
};

/* A scope weighs as its greatest share of the peak, of what is live, allocated or freed in a snapshot, and no
 * less than its children. Siblings are in the order of their peak. Free its items. */
struct hl_outline hl_outline_of(const struct hl_threading *threading, const struct hl_outline_query *query);

struct hl_top_place {
	struct hl_frame place;
	enum hl_cost cost; /* the peak; if the thread held nothing then, what is live, or else allocated */
	int64_t value;     /* 0 if there is no place */
};

/* By the index of the thread. To be freed. */
struct hl_top_place *hl_outline_top_places(const struct hl_stacks *stacks,
                                           const struct hl_threading *threading);

#endif
