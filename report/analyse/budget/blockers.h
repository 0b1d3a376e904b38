/* blockers.h: a blocker is a reason why a run's figures may be too low, so that a budget cannot be shown to
 * hold. These come from the run's files and processes. check.h finds those that depend on a view. */
#ifndef HL_ANALYSE_BUDGET_BLOCKERS_H
#define HL_ANALYSE_BUDGET_BLOCKERS_H

#include "report/analyse/view/report.h"

/* Adds them as phrases for the user. Call it once all profiles have been read. */
void hl_blockers_find(const struct hl_report *report, const struct hl_budget *budget,
                      struct hl_string_list *blockers);

/* As in: rank 3 (run.procs/rank-3.csv). To be freed. */
char *hl_blockers_process_name(const struct hl_process *process);

#endif
