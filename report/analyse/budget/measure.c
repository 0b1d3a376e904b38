#include "report/analyse/budget/measure.h"

#include "report/model/unseen.h"
#include "report/util/figures.h"

#include <math.h>
#include <sys/param.h>

struct hl_costs hl_reading_own_costs(const struct hl_process *side)
{
	struct hl_costs costs = side->details->total;

	if (side->baseline)
		hl_costs_add(&costs, &side->baseline->details->total);
	return costs;
}

static int64_t own_suppressed(const struct hl_process *side, enum hl_cost cost)
{
	int64_t own = hl_details_suppressed(side->details).of[cost];

	return side->baseline ? hl_sum(own, own_suppressed(side->baseline, cost)) : own;
}

static int64_t recorded(const struct hl_process *side, enum hl_cost cost)
{
	return (int64_t)(cost == HL_COST_ALLOCS       ? side->record.allocs
	                 : cost == HL_COST_PEAK_BYTES ? side->record.peak_bytes
	                                              : side->record.live_bytes);
}

/* One sample stands for at most `step`. The true value is within five standard deviations of the estimate,
 * and is hardly ever above twelve steps where there is no sample at all. */
static int64_t error_of_estimate(const struct hl_process *side, enum hl_cost cost, int64_t estimate)
{
	uint64_t bytes = hl_process_setting(side, HL_OPT_STACK_SAMPLING_BW);
	uint64_t calls = hl_process_setting(side, HL_OPT_STACK_SAMPLING_CNT);
	double step = (double)(cost == HL_COST_ALLOCS && calls ? calls : bytes);
	double error = 5 * sqrt((double)MAX(estimate, 0) * step) + 12 * step;

	return step > 0 && error < (double)INT64_MAX ? (int64_t)error : INT64_MAX;
}

/* Sites tell what a filter keeps, what is suppressed, and what a child has of its parent's. */
static void allow_for_samples(struct hl_reading *reading, const struct hl_process *side, enum hl_cost cost,
                              int64_t from_sites)
{
	int64_t error = error_of_estimate(side, cost, from_sites);
	/* A sum is already without an estimate of what children inherited, so it is no exact limit. */
	bool is_whole_exact = !side->sum_is_estimate || cost == HL_COST_ALLOCS;

	reading->is_estimate = true;
	reading->bounds.low = MAX(hl_sum(reading->bounds.low, -error), 0);
	reading->bounds.high =
		MIN(hl_sum(reading->bounds.high, error), is_whole_exact ? recorded(side, cost) : INT64_MAX);
}

static struct hl_reading of_heap(const struct hl_process *side, enum hl_cost cost, bool suppress)
{
	const struct hl_details *details = side->details;
	bool is_filtered = details && details->filter.applied;
	struct hl_reading reading = { .suppressed = suppress ? own_suppressed(side, cost) : 0 };
	/* What a child inherited is for its parent to free. */
	int64_t inherited = details && cost == HL_COST_LEAKED_BYTES ? details->inherited.of[cost] : 0;
	int64_t whole =
		is_filtered ? hl_reading_own_costs(side).of[cost] : hl_sum(recorded(side, cost), -inherited);

	reading.figure = MAX(hl_sum(whole, -reading.suppressed), 0);
	reading.bounds = (struct hl_bounds){ reading.figure, reading.figure };
	if (is_filtered && cost == HL_COST_PEAK_BYTES) {
		reading.bounds = details->filter.own_peak;
		reading.figure = reading.bounds.low;
	}
	if (!details || !details->is_sampled)
		return reading;
	if (is_filtered)
		allow_for_samples(&reading, side, cost, MAX(whole, reading.bounds.high));
	else if (side->sum_is_estimate && cost != HL_COST_ALLOCS)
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
static int64_t beyond_heap(const struct hl_process *side, const struct hl_unseen *unseen, enum hl_gauge gauge)
{
	const struct hl_record *record = &side->record;
	int64_t fall = gauge == HL_GAUGE_LEAKED && record->vmrss_bytes >= 0
	                       ? hl_sum(record->vmhwm_bytes, -record->vmrss_bytes)
	                       : 0;

	return MAX(hl_sum(hl_sum(unseen->peak_rss_bytes, -fall), -recorded(side, hl_gauges[gauge].cost)), 0);
}

struct hl_reading hl_reading_take(const struct hl_budget *budget, const struct hl_process *side,
                                  const struct hl_run *run, bool suppress)
{
	struct hl_unseen unseen = hl_unseen_of(side, run);

	if (budget->gauge == HL_GAUGE_RSS)
		return of_rss(&unseen);
	if (budget->gauge == HL_GAUGE_LEAKED &&
	    side->exit_state == HL_EXIT_REPLACED) /* exec frees everything */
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
