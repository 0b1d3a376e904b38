/* blockers.h: the reasons why a run's figures may be too low, so that no budget can be said to hold. */
#ifndef HL_ANALYSE_BUDGET_BLOCKERS_H
#define HL_ANALYSE_BUDGET_BLOCKERS_H

#include "report/analyse/view/report.h"

/* Those that do not depend on a view. Call it once all profiles have been read. */
void hl_doubts_find(const struct hl_report *report, const struct hl_budget *budget,
                    struct hl_string_list *doubts);

/* As in: rank 3 (run.procs/rank-3.csv). To be freed. */
char *hl_doubts_name(const struct hl_process *process);

#endif
