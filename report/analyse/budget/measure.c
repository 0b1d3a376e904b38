#include "report/analyse/budget/measure.h"

#include "report/model/unseen.h"
#include "report/util/figures.h"

#include <math.h>
#include <sys/param.h>

struct hl_costs hl_measure_own_costs(const struct hl_view *side)
{
	struct hl_costs costs = hl_view_heap(side)->total;

	if (side->old)
		hl_costs_add(&costs, &hl_view_heap(side->old)->total);
	return costs;
}

static int64_t own_suppressed(const struct hl_view *side, enum hl_cost cost)
{
	int64_t own = hl_view_heap(side)->suppressed_total.of[cost];

	return side->old ? hl_sum(own, own_suppressed(side->old, cost)) : own;
}

static int64_t recorded(const struct hl_view *side, enum hl_cost cost)
{
	return side->figures[cost == HL_COST_ALLOCS       ? HL_FIGURE_ALLOCS
	                     : cost == HL_COST_HELD_BYTES ? HL_FIGURE_HELD
	                                                  : HL_FIGURE_LIVE];
}

/* One sample stands for at most `step`. The error is taken as five standard deviations, plus twelve steps for
 * what may have been allocated without any sample. */
static int64_t error_of_estimate(const struct hl_view *side, enum hl_cost cost, int64_t estimate)
{
	uint64_t bytes = hl_view_setting(side, HL_OPT_STACK_SAMPLING_BW);
	uint64_t calls = hl_view_setting(side, HL_OPT_STACK_SAMPLING_CNT);
	double step = (double)(cost == HL_COST_ALLOCS && calls ? calls : bytes);
	double error = 5 * sqrt((double)MAX(estimate, 0) * step) + 12 * step;

	return step > 0 && error < (double)INT64_MAX ? (int64_t)error : INT64_MAX;
}

/* Widens the bounds by the sampling error of `from_sites`. Totals are exact, but what a filter keeps, what is
 * suppressed and what a child inherited are sums over sampled sites. */
static void allow_for_samples(struct hl_measurement *measured, const struct hl_view *side, enum hl_cost cost,
                              int64_t from_sites)
{
	int64_t error = error_of_estimate(side, cost, from_sites);
	/* The total bounds the figure, unless it is a sum that leaves out sampled inherited bytes. */
	bool is_whole_exact = !side->quality.sum_is_estimate || cost == HL_COST_ALLOCS;

	measured->is_estimate = true;
	measured->bounds.low = MAX(hl_sum(measured->bounds.low, -error), 0);
	measured->bounds.high =
		MIN(hl_sum(measured->bounds.high, error), is_whole_exact ? recorded(side, cost) : INT64_MAX);
}

static struct hl_measurement of_heap(const struct hl_view *side, enum hl_cost cost, bool suppress)
{
	bool is_filtered = hl_view_is_filtered(side);
	struct hl_measurement measured = { .suppressed = suppress ? own_suppressed(side, cost) : 0 };
	/* What a child inherited is for its parent to free. */
	int64_t inherited =
		side->data && cost == HL_COST_LIVE_BYTES ? hl_view_heap(side)->inherited.of[cost] : 0;
	int64_t whole =
		is_filtered ? hl_measure_own_costs(side).of[cost] : hl_sum(recorded(side, cost), -inherited);

	measured.figure = MAX(hl_sum(whole, -measured.suppressed), 0);
	measured.bounds = (struct hl_bounds){ measured.figure, measured.figure };
	if (is_filtered && cost == HL_COST_HELD_BYTES) {
		measured.bounds = side->own_peak;
		measured.figure = measured.bounds.low;
	}
	if (!hl_view_is_sampled(side))
		return measured;
	if (is_filtered)
		allow_for_samples(&measured, side, cost, MAX(whole, measured.bounds.high));
	else if (side->quality.sum_is_estimate && cost != HL_COST_ALLOCS)
		allow_for_samples(&measured, side, cost, hl_sum(whole, measured.suppressed));
	else if (measured.suppressed || inherited)
		allow_for_samples(&measured, side, cost, hl_sum(measured.suppressed, inherited));
	return measured;
}

static struct hl_measurement of_rss(const struct hl_unseen *unseen)
{
	int64_t rss = unseen->peak_rss_bytes;
	int64_t high = hl_sum(rss, unseen->late_rss_bytes);

	return (struct hl_measurement){
		rss, { rss, high }, .unseen = unseen->is_known ? 0 : -1, .child = unseen->child_rss_bytes
	};
}

/* The peak of all pools, whatever the filter. */
static int64_t own_pooled(const struct hl_view *side)
{
	const struct hl_site_table *table = side->data ? side->data->tables[HL_SPACE_POOLS] : NULL;
	int64_t bytes = table ? hl_sites_unfiltered(table).of[HL_COST_HELD_BYTES] : 0;

	return table && side->old ? hl_sum(bytes, own_pooled(side->old)) : bytes;
}

/* heapline's own memory is known only at the peak. For leaks, it is taken to be the same at the end. */
static int64_t beyond_heap(const struct hl_view *side, const struct hl_unseen *unseen, enum hl_metric metric)
{
	int64_t rss = side->figures[HL_FIGURE_VMRSS];
	int64_t fall =
		metric == HL_METRIC_LEAKED && rss >= 0 ? hl_sum(side->figures[HL_FIGURE_VMHWM], -rss) : 0;

	return MAX(hl_sum(hl_sum(unseen->peak_rss_bytes, -fall), -recorded(side, hl_metrics[metric].cost)),
	           0);
}

struct hl_measurement hl_measure(const struct hl_budget *budget, const struct hl_view *side,
                                 const struct hl_run *run, bool suppress)
{
	struct hl_unseen unseen = side->unseen;

	if (budget->metric == HL_METRIC_RSS)
		return of_rss(&unseen);
	if (budget->metric == HL_METRIC_POOLED) {
		int64_t bytes = own_pooled(side);
		return (struct hl_measurement){ bytes, .bounds = { bytes, bytes } };
	}
	if (budget->metric == HL_METRIC_LEAKED && side->end == HL_END_REPLACED) /* exec frees everything */
		return (struct hl_measurement){ .child = unseen.child_bytes };
	struct hl_measurement measured = of_heap(side, hl_metrics[budget->metric].cost, suppress);
	/* Another tool's format may have no RSS at all, which is then no blocker. */
	if (budget->metric == HL_METRIC_ALLOCS ||
	    (!unseen.is_known && hl_run_find(run, hl_process_is_imported)))
		return measured;
	measured.is_unseen_estimate = unseen.is_estimate;
	measured.is_unseen_rough = unseen.is_rough;
	measured.beyond_heap = beyond_heap(side, &unseen, budget->metric);
	measured.unseen = !unseen.is_known                   ? -1
	                  : budget->metric == HL_METRIC_PEAK ? unseen.most_bytes
	                                                     : unseen.last_bytes;
	measured.late = unseen.late_bytes;
	measured.child = unseen.child_bytes;
	return measured;
}
