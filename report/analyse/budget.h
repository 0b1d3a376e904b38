/* budget.h: a limit on one figure of a run, as it is written on the command line. */
#ifndef HL_ANALYSE_BUDGET_H
#define HL_ANALYSE_BUDGET_H

#include "report/model/costs.h"
#include "report/util/error.h"

enum hl_budget_form { HL_BUDGET_ABSOLUTE, HL_BUDGET_MARGIN, HL_BUDGET_RELATIVE };

struct hl_budget {
	enum hl_cost cost;
	const char *option, *text; /* borrowed */
	enum hl_budget_form form;
	int64_t amount; /* bytes or calls; if relative, millionths of a percent */
};

/* Sets the form and the amount from the text: "64M", "+10M" or "+2.5%". */
int hl_budget_parse(struct hl_budget *budget, struct hl_error *error);

/* The highest figure that passes, given that of the old run. */
int64_t hl_budget_limit(const struct hl_budget *budget, int64_t old);

#endif
