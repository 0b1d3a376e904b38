/* doubts.h: the reasons why a run's figures may be too low, so that no budget can be said to hold. */
#ifndef HL_ANALYSE_DOUBTS_H
#define HL_ANALYSE_DOUBTS_H

#include "report/analyse/report.h"

/* Those that do not depend on a view. Call it once all profiles have been read. */
void hl_doubts_find(const struct hl_report *report, const struct hl_budget *budget, struct hl_notes *doubts);

/* As in: rank 3 (run.procs/rank-3.csv). To be freed. */
char *hl_doubts_name(const struct hl_process *process);

#endif
