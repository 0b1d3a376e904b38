/* check.h: measures one view for one budget, and finds what keeps the figures from showing that it holds. */
#ifndef HL_ANALYSE_BUDGET_CHECK_H
#define HL_ANALYSE_BUDGET_CHECK_H

#include "report/analyse/view/report.h"

struct hl_check {
	const struct hl_budget *budget;
	const struct hl_view *view;
	struct hl_measurement now, old; /* `old` is all zero without an old run */
};

struct hl_check hl_check_begin(const struct hl_report *report, const struct hl_view *view,
                               const struct hl_budget *budget);

/* A blocker, as words that follow the process's name, to be freed; or NULL. `room` is the limit less the
 * figure, and so negative if the figure is over the limit. */
char *hl_check_blocker(const struct hl_report *report, const struct hl_check *check, int64_t room);

/* Whether there is a filter, and it applies to the budget. */
bool hl_budget_is_filtered(const struct hl_report *report, const struct hl_budget *budget);

#endif
