/* measure.h: what one side of a view shows for the figure that a budget limits. */
#ifndef HL_ANALYSE_BUDGET_MEASURE_H
#define HL_ANALYSE_BUDGET_MEASURE_H

#include "report/analyse/budget/budget.h"
#include "report/model/view.h"

struct hl_measurement {
	int64_t figure;          /* the best estimate; for the peak of a filter, its lower bound */
	struct hl_bounds bounds; /* of the true value, without unseen memory */
	bool is_estimate;        /* it rests on sampled stacks */
	int64_t suppressed;      /* left out of the figure */
	int64_t unseen;          /* unseen memory, which may belong to the figure; -1 without RSS */
	bool is_unseen_estimate, is_unseen_rough; /* as in struct hl_unseen */
	int64_t beyond_heap;                      /* RSS, less the heap and heapline's own memory */
	int64_t late;  /* what `unseen` may have grown by after the last sample of RSS */
	int64_t child; /* the most that the figure may be for a child that left no record */
};

/* `side` is a view or its old view, and `run` is the run that it shows. */
struct hl_measurement hl_measure(const struct hl_budget *budget, const struct hl_view *side,
                                 const struct hl_run *run, bool suppress);

/* The total of the side's own sites, even if its table holds a difference. */
struct hl_costs hl_measure_own_costs(const struct hl_view *side);

#endif
