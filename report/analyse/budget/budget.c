#include "report/analyse/budget/budget.h"

#include "common/options/units.h"

#include <string.h>
#include <sys/param.h>

const struct hl_metric_row hl_metrics[HL_METRIC_COUNT] = {
	[HL_METRIC_PEAK] = { HL_COST_HELD_BYTES, "at the peak", .least_margin = 0 },
	[HL_METRIC_LEAKED] = { HL_COST_LIVE_BYTES, "leaked", .least_margin = 0 },
	[HL_METRIC_ALLOCS] = { HL_COST_ALLOCS, "allocs", .least_margin = 0 },
	[HL_METRIC_RSS] = { HL_COST_HELD_BYTES, "resident", 1 << 20, .ignores_filter = true },
	[HL_METRIC_POOLED] = { HL_COST_HELD_BYTES, "in pools", 0, HL_SPACE_POOLS, .ignores_filter = true },
};

struct hl_figure hl_metric_figure(enum hl_metric metric, int64_t value)
{
	return metric == HL_METRIC_ALLOCS ? hl_count(value) : hl_size(value);
}

char *hl_metric_range(enum hl_metric metric, struct hl_bounds bounds)
{
	struct hl_figure low = hl_metric_figure(metric, bounds.low),
			 high = hl_metric_figure(metric, bounds.high);

	return strcmp(low.text, high.text) == 0 ? hl_copy(high.text)
	                                        : hl_format("%s to %s", low.text, high.text);
}

int hl_budget_parse(struct hl_budget *budget, struct hl_error *error)
{
	bool is_margin = *budget->text == '+', is_count = budget->metric == HL_METRIC_ALLOCS;
	const char *text = budget->text + is_margin;
	uint64_t amount;

	if (is_count ? hl_parse_count(text, &amount) : hl_parse_size(text, &amount))
		budget->form = is_margin ? HL_BUDGET_MARGIN : HL_BUDGET_ABSOLUTE;
	else if (is_margin && hl_parse_percent(text, &amount))
		budget->form = HL_BUDGET_RELATIVE;
	else
		return HL_FAIL(error, -EINVAL,
		               "--%s needs a %s, or with -d a margin such as +5%% or +%s, not \"%s\"",
		               budget->option,
		               is_count ? "count such as 5000 or 2M" : "size such as 512K or 1.5G",
		               is_count ? "100" : "10M", budget->text);
	budget->amount = (int64_t)amount;
	return 0;
}

int64_t hl_budget_limit(const struct hl_budget *budget, int64_t old)
{
	__int128_t margin = budget->amount;

	if (budget->form == HL_BUDGET_ABSOLUTE)
		return budget->amount;
	if (budget->form == HL_BUDGET_RELATIVE)
		margin = MIN(margin * MAX(old, 0) / HL_HUNDRED_PERCENT, INT64_MAX);
	return hl_sum(old, MAX((int64_t)margin, hl_metrics[budget->metric].least_margin));
}
