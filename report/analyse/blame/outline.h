/* outline.h: summarises the costs by thread and tag: the heaviest scopes as the rows of a tree, and each
 * thread's costliest blamed line. */
#ifndef HL_ANALYSE_BLAME_OUTLINE_H
#define HL_ANALYSE_BLAME_OUTLINE_H

#include "report/model/profile/threading.h"
#include "report/model/stacks.h"

enum hl_outline_kind {
	HL_OUTLINE_SCOPE, /* a scope, with the costs of its children */
	HL_OUTLINE_SELF,  /* a scope's costs without those of its children */
	HL_OUTLINE_REST,  /* the children that are not shown */
};

struct hl_outline_line {
	enum hl_outline_kind kind;
	uint32_t scope, depth; /* a thread has depth 0 */
	struct hl_costs costs;
	int64_t count;       /* of the threads, or the tags at any depth, that HL_OUTLINE_REST sums up */
	int64_t freed_bytes; /* only in a malloc-tag snapshot */
};

struct hl_outline {
	struct hl_outline_line *items;
	size_t count, capacity;
};

struct hl_outline_query {
	bool has_tags;
	bool hides_idle;      /* leaves out scopes that have no costs */
	bool shows_visits;    /* keeps an idle scope that has visits */
	size_t scopes, lines; /* limits. The first scope is shown even if it needs more lines */
};

/* Picks the heaviest scopes. A scope's weight is its greatest share of the peak, live, allocated or (in a
 * snapshot) freed bytes, and at least that of any child. Siblings are sorted by peak. Free the items. */
struct hl_outline hl_outline_of(const struct hl_threading *threading, const struct hl_outline_query *query);

struct hl_top_line {
	struct hl_frame frame;
	enum hl_cost cost; /* the first of peak, live and allocated bytes that the thread has */
	int64_t value;     /* 0 if there is no such line */
};

/* Returns an array with one entry for each thread, to be freed. */
struct hl_top_line *hl_outline_top_lines(const struct hl_stacks *stacks,
                                         const struct hl_threading *threading);

#endif
