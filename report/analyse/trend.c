#include "report/analyse/trend.h"

#include "report/util/figures.h"

#include <sys/param.h>

enum { FEWEST_STEPS = 4, REMEMBERED = 3 };

struct steps {
	int64_t noise;
	size_t count, first;
	size_t last[REMEMBERED]; /* the latest first */
};

size_t hl_trend_before_teardown(const int64_t *series, size_t count)
{
	size_t kept = count;

	for (size_t end = count; end > count - count / 2 && series[end - 1] <= series[end - 2]; end--)
		if (series[end - 1] < series[end - 2])
			kept = end - 1;
	return kept;
}

static int64_t deepest_late_fall(const int64_t *series, size_t count)
{
	int64_t highest = series[count / 2], deepest = 0;

	for (size_t i = count / 2; i < count; i++) {
		highest = MAX(highest, series[i]);
		deepest = MAX(deepest, hl_sum(highest, -series[i]));
	}
	return deepest;
}

static struct steps find_steps(const int64_t *series, size_t count)
{
	int64_t noise = deepest_late_fall(series, count), level = series[0];
	struct steps steps = { .noise = noise };

	for (size_t i = 1; i < count; i++) {
		if (series[i] <= hl_sum(level, noise))
			continue;
		level = series[i];
		steps = (struct steps){ noise,
			                steps.count + 1,
			                steps.count ? steps.first : i,
			                { i, steps.last[0], steps.last[1] } };
	}
	return steps;
}

/* An array that doubles waits twice as long each time, and a rare leak comes at random. */
static bool is_overdue(const struct steps *steps, size_t count)
{
	double last_gap = (double)(steps->last[0] - steps->last[1]);
	double gap_before = (double)(steps->last[1] - steps->last[2]);
	double mean_gap = (double)(steps->last[0] - steps->first) / (double)(steps->count - 1);
	double patience = MAX(2.5 * MIN(last_gap, 2.5 * gap_before), 3 * mean_gap);
	bool is_stray = last_gap > 6 * MAX(gap_before, mean_gap); /* noise, long after the growth */

	return (double)(count - 1 - steps->last[0]) > patience || is_stray || steps->last[1] < count / 5;
}

struct hl_trend hl_trend_of(const int64_t *series, size_t count)
{
	struct steps steps = count < HL_TREND_FEWEST_POINTS ? (struct steps){ 0 } : find_steps(series, count);

	const struct hl_trend none = { .kind = HL_TREND_NONE };
	if (steps.count < FEWEST_STEPS)
		return steps.count > 1 && steps.last[0] > count / 2 && !steps.noise
		               ? (struct hl_trend){ HL_TREND_UNCLEAR, steps.first - 1, steps.last[0] }
		               : none;

	size_t from = MAX(MIN(count / 2, steps.last[1]), steps.first - 1);
	if (is_overdue(&steps, count) || hl_sum(series[count - 1], -series[from]) / 3 < steps.noise)
		return (struct hl_trend){ HL_TREND_LEVELLED, steps.first - 1, steps.last[0] };
	return (struct hl_trend){ HL_TREND_GROWING, from, count - 1 };
}
