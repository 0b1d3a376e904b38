/* blockers.h: a blocker is a reason why a run's figures may be too low, so that a budget cannot be shown to
 * hold. Some come from the run's files and processes, and some from measuring a view. */
#ifndef HL_ANALYSE_BUDGET_BLOCKERS_H
#define HL_ANALYSE_BUDGET_BLOCKERS_H

#include "report/analyse/view/report.h"

/* Adds the blockers of the files and processes, as phrases for the user. Call it once all profiles have been
 * read. */
void hl_blockers_find(const struct hl_report *report, const struct hl_budget *budget,
                      struct hl_string_list *blockers);

/* As in: rank 3 (run.procs/rank-3.csv). NULL stands for the sum of all processes. To be freed. */
char *hl_blockers_process_name(const struct hl_process *process);

/* One view, measured for one budget. */
struct hl_check {
	const struct hl_budget *budget;
	const struct hl_view *view;
	struct hl_measurement now, old; /* `old` is all zero without an old run */
};

struct hl_check hl_check_begin(const struct hl_report *report, const struct hl_view *view,
                               const struct hl_budget *budget);

/* Adds the first blocker that the view has, if any. `room` is the limit less the
 * figure, and so negative if the figure is over the limit. */
void hl_check_add_blocker(const struct hl_report *report, const struct hl_check *check, int64_t room,
                          struct hl_string_list *blockers);

/* Whether there is a filter, and it applies to the budget. */
bool hl_budget_is_filtered(const struct hl_report *report, const struct hl_budget *budget);
/* Whether the figure would be over the limit if the unseen memory were part of it. */
bool hl_check_may_break_unseen(const struct hl_check *check);

#endif
