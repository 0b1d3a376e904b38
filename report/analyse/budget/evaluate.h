/* evaluate.h: checks a run against its budgets: each process by itself, or with --merge their sum. */
#ifndef HL_ANALYSE_BUDGET_EVALUATE_H
#define HL_ANALYSE_BUDGET_EVALUATE_H

#include "report/analyse/view/report.h"

/* Fills report->budget_results. Returns whether every budget is kept. */
bool hl_budgets_evaluate(struct hl_report *report);

#endif
