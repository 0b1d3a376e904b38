/* measure.h: what one side of a view shows for the figure that a budget limits. */
#ifndef HL_ANALYSE_BUDGET_MEASURE_H
#define HL_ANALYSE_BUDGET_MEASURE_H

#include "report/analyse/budget/budget.h"
#include "report/model/view.h"

struct hl_reading {
	int64_t figure;          /* the best value that is known; with bounds, what was certainly reached */
	struct hl_bounds bounds; /* of the true value, for what heapline saw */
	bool is_estimate;        /* it rests on sampled stacks */
	int64_t suppressed;      /* left out of the figure */
	int64_t unseen;          /* memory that might add to it; -1 without a figure of RSS */
	bool is_unseen_estimate, is_unseen_rough;
	int64_t beyond_heap; /* RSS, less the heap and heapline's own memory */
	int64_t late;        /* what may add to `unseen`, since the process was ended after its last sample */
	int64_t child;       /* the most that the figure may be for a child that left no record */
};

/* `side` is a view or its old view, and `run` is the one that it is from. */
struct hl_reading hl_reading_take(const struct hl_budget *budget, const struct hl_view *side,
                                  const struct hl_run *run, bool suppress);

/* Of the side itself, also where its sites are a difference. */
struct hl_costs hl_reading_own_costs(const struct hl_view *side);

#endif
