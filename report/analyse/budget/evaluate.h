/* evaluate.h: whether a run keeps its budgets. Each process must keep them by itself, or with --merge their
 * sum.
 */
#ifndef HL_ANALYSE_BUDGET_EVALUATE_H
#define HL_ANALYSE_BUDGET_EVALUATE_H

#include "report/analyse/view/report.h"

/* Fills report->verdicts. Returns whether every budget is kept. */
bool hl_verdicts_reach(struct hl_report *report);

#endif
