/* check.h: one view against one budget: its figures, and what keeps them from showing that the budget holds.
 */
#ifndef HL_ANALYSE_BUDGET_CHECK_H
#define HL_ANALYSE_BUDGET_CHECK_H

#include "report/analyse/view/report.h"

struct hl_trial {
	const struct hl_budget *budget;
	const struct hl_view *view;
	struct hl_reading now, old; /* without an old run, the second is all zero */
};

struct hl_trial hl_trial_begin(const struct hl_report *report, const struct hl_view *view,
                               const struct hl_budget *budget);

/* Words that follow the process's name, to be freed; or NULL. `room` is what is left below the limit. */
char *hl_trial_doubt(const struct hl_report *report, const struct hl_trial *trial, int64_t room);

/* Whether there is a filter, and it applies to that budget. */
bool hl_trial_is_filtered(const struct hl_report *report, const struct hl_budget *budget);

#endif
