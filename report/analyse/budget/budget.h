/* budget.h: a limit on one figure of a run, as it is written on the command line. */
#ifndef HL_ANALYSE_BUDGET_BUDGET_H
#define HL_ANALYSE_BUDGET_BUDGET_H

#include "report/model/costs.h"
#include "report/util/error.h"
#include "report/util/figures.h"

/* What a budget limits. */
enum hl_gauge { HL_GAUGE_PEAK, HL_GAUGE_LEAKED, HL_GAUGE_ALLOCS, HL_GAUGE_RSS, HL_GAUGE_COUNT };

extern const struct hl_gauge_row {
	enum hl_cost cost;    /* by which sites are ranked when it is broken */
	const char *words;    /* after a figure */
	int64_t least_margin; /* the figure varies by up to this between equal runs */
} hl_gauges[HL_GAUGE_COUNT];

struct hl_figure hl_gauge_figure(enum hl_gauge gauge, int64_t value);
/* "1.0 MiB to 3.0 MiB", or one figure if the two look alike. To be freed. */
char *hl_gauge_range(enum hl_gauge gauge, struct hl_bounds bounds);

enum hl_budget_form { HL_BUDGET_ABSOLUTE, HL_BUDGET_MARGIN, HL_BUDGET_RELATIVE };

struct hl_budget {
	enum hl_gauge gauge;
	const char *option, *text; /* borrowed */
	enum hl_budget_form form;
	int64_t amount; /* bytes or calls; if relative, millionths of a percent */
};

/* Sets the form and the amount from the text: "64M", "+10M" or "+2.5%". */
int hl_budget_parse(struct hl_budget *budget, struct hl_error *error);

/* The highest figure that passes, given that of the old run. */
int64_t hl_budget_limit(const struct hl_budget *budget, int64_t old);

#endif
