#include "report/analyse/budget/measure.h"

#include "report/model/unseen.h"
#include "report/util/figures.h"

#include <math.h>
#include <sys/param.h>

struct hl_costs hl_reading_own_costs(const struct hl_view *side)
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

/* One sample stands for at most `step`. The true value is within five standard deviations of the estimate,
 * and is hardly ever above twelve steps where there is no sample at all. */
static int64_t error_of_estimate(const struct hl_view *side, enum hl_cost cost, int64_t estimate)
{
	uint64_t bytes = hl_view_setting(side, HL_OPT_STACK_SAMPLING_BW);
	uint64_t calls = hl_view_setting(side, HL_OPT_STACK_SAMPLING_CNT);
	double step = (double)(cost == HL_COST_ALLOCS && calls ? calls : bytes);
	double error = 5 * sqrt((double)MAX(estimate, 0) * step) + 12 * step;

	return step > 0 && error < (double)INT64_MAX ? (int64_t)error : INT64_MAX;
}

/* Sites tell what a filter keeps, what is suppressed, and what a child has of its parent's. */
static void allow_for_samples(struct hl_reading *reading, const struct hl_view *side, enum hl_cost cost,
                              int64_t from_sites)
{
	int64_t error = error_of_estimate(side, cost, from_sites);
	/* A sum is already without an estimate of what children inherited, so it is no exact limit. */
	bool is_whole_exact = !side->quality.sum_is_estimate || cost == HL_COST_ALLOCS;

	reading->is_estimate = true;
	reading->bounds.low = MAX(hl_sum(reading->bounds.low, -error), 0);
	reading->bounds.high =
		MIN(hl_sum(reading->bounds.high, error), is_whole_exact ? recorded(side, cost) : INT64_MAX);
}

static struct hl_reading of_heap(const struct hl_view *side, enum hl_cost cost, bool suppress)
{
	bool is_filtered = hl_view_is_filtered(side);
	struct hl_reading reading = { .suppressed = suppress ? own_suppressed(side, cost) : 0 };
	/* What a child inherited is for its parent to free. */
	int64_t inherited =
		side->data && cost == HL_COST_LIVE_BYTES ? hl_view_heap(side)->inherited.of[cost] : 0;
	int64_t whole =
		is_filtered ? hl_reading_own_costs(side).of[cost] : hl_sum(recorded(side, cost), -inherited);

	reading.figure = MAX(hl_sum(whole, -reading.suppressed), 0);
	reading.bounds = (struct hl_bounds){ reading.figure, reading.figure };
	if (is_filtered && cost == HL_COST_HELD_BYTES) {
		reading.bounds = side->own_peak;
		reading.figure = reading.bounds.low;
	}
	if (!hl_view_is_sampled(side))
		return reading;
	if (is_filtered)
		allow_for_samples(&reading, side, cost, MAX(whole, reading.bounds.high));
	else if (side->quality.sum_is_estimate && cost != HL_COST_ALLOCS)
		allow_for_samples(&reading, side, cost, hl_sum(whole, reading.suppressed));
	else if (reading.suppressed || inherited)
		allow_for_samples(&reading, side, cost, hl_sum(reading.suppressed, inherited));
	return reading;
}

static struct hl_reading of_rss(const struct hl_unseen *unseen)
{
	int64_t rss = unseen->peak_rss_bytes;
	int64_t high = hl_sum(rss, unseen->late_rss_bytes);

	return (struct hl_reading){
		rss, { rss, high }, .unseen = unseen->is_known ? 0 : -1, .child = unseen->child_rss_bytes
	};
}

/* For leaks, heapline's own memory at the peak stands for that at the end. */
static int64_t beyond_heap(const struct hl_view *side, const struct hl_unseen *unseen, enum hl_gauge gauge)
{
	int64_t rss = side->figures[HL_FIGURE_VMRSS];
	int64_t fall =
		gauge == HL_GAUGE_LEAKED && rss >= 0 ? hl_sum(side->figures[HL_FIGURE_VMHWM], -rss) : 0;

	return MAX(hl_sum(hl_sum(unseen->peak_rss_bytes, -fall), -recorded(side, hl_gauges[gauge].cost)), 0);
}

struct hl_reading hl_reading_take(const struct hl_budget *budget, const struct hl_view *side,
                                  const struct hl_run *run, bool suppress)
{
	struct hl_unseen unseen = side->unseen;

	if (budget->gauge == HL_GAUGE_RSS)
		return of_rss(&unseen);
	if (budget->gauge == HL_GAUGE_LEAKED && side->end == HL_END_REPLACED) /* exec frees everything */
		return (struct hl_reading){ .child = unseen.child_bytes };
	struct hl_reading reading = of_heap(side, hl_gauges[budget->gauge].cost, suppress);
	/* Another tool's file may have no RSS to begin with. */
	if (budget->gauge == HL_GAUGE_ALLOCS || (!unseen.is_known && hl_run_find(run, hl_process_is_import)))
		return reading;
	reading.is_unseen_estimate = unseen.is_estimate;
	reading.is_unseen_rough = unseen.is_rough;
	reading.beyond_heap = beyond_heap(side, &unseen, budget->gauge);
	reading.unseen = !unseen.is_known                 ? -1
	                 : budget->gauge == HL_GAUGE_PEAK ? unseen.most_bytes
	                                                  : unseen.last_bytes;
	reading.late = unseen.late_bytes;
	reading.child = unseen.child_bytes;
	return reading;
}
