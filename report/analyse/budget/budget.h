/* budget.h: a limit on one figure of a run, as it is written on the command line. */
#ifndef HL_ANALYSE_BUDGET_BUDGET_H
#define HL_ANALYSE_BUDGET_BUDGET_H

#include "common/format/space.h"
#include "report/model/costs.h"
#include "report/util/error.h"
#include "report/util/figures.h"

/* What a budget limits. */
enum hl_metric {
	HL_METRIC_PEAK,
	HL_METRIC_LEAKED,
	HL_METRIC_ALLOCS,
	HL_METRIC_RSS,
	HL_METRIC_POOLED,
	HL_METRIC_COUNT
};

extern const struct hl_metric_row {
	enum hl_cost cost;    /* by which sites are ranked when the budget is broken */
	const char *words;    /* follow a figure, as in "2 MiB leaked" */
	int64_t least_margin; /* the figure varies by up to this between equal runs */
	enum hl_space space;  /* whose sites are ranked */
	bool ignores_filter;
} hl_metrics[HL_METRIC_COUNT];

struct hl_figure hl_metric_figure(enum hl_metric metric, int64_t value);
/* "1.0 MiB to 3.0 MiB", or one figure if the two look alike. To be freed. */
char *hl_metric_range(enum hl_metric metric, struct hl_bounds bounds);

/* "64M", "+10M" and "+2.5%". A margin, in bytes or percent, is on top of the old run's figure. */
enum hl_budget_form { HL_BUDGET_ABSOLUTE, HL_BUDGET_MARGIN, HL_BUDGET_RELATIVE };

struct hl_budget {
	enum hl_metric metric;
	const char *option, *text; /* borrowed */
	enum hl_budget_form form;
	int64_t amount; /* bytes or calls; if relative, millionths of a percent */
};

/* Sets the form and the amount from the text. */
int hl_budget_parse(struct hl_budget *budget, struct hl_error *error);

/* The highest figure that passes, given the old run's figure. */
int64_t hl_budget_limit(const struct hl_budget *budget, int64_t old);

#endif
