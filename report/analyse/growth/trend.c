#include "report/analyse/growth/trend.h"

#include <sys/param.h>

/* Shares of the series' length: its end that counts as recent, the least wait that separates two steps, and
 * the longest fall that counts as the final clean-up. */
static const double LATELY = 1. / 10, SHORTEST_PAUSE = 1. / 50, LONGEST_CLEAN_UP = 1. / 3;
/* A series that grows in steps has stopped once it has waited this many times its longest recent pause. An
 * array that doubles waits twice as long each time. */
static const double PATIENCE = 2.5;

enum { FEWEST_RISES = 4, FEWEST_STEPS = 4, REMEMBERED_PAUSES = 3, PARTS = 3 };

/* A series up to some point. */
struct series {
	const double *since, *until;
	const int64_t *bytes;
	size_t last;
	double length;
	double kept[HL_TREND_MOST_POINTS]; /* the least that it holds from each point on */
	double swing; /* its deepest fall in the later half: the noise that a gain must exceed */
};

/* The time at which that share of the run was still to come. */
static double start_of_last(const struct series *series, double share)
{
	return series->until[series->last] - share * series->length;
}

/* The last point that had been reached by then. */
static size_t point_at(const struct series *series, double time)
{
	size_t point = series->last;

	while (point && series->since[point] > time)
		point--;
	return point;
}

static double kept_at(const struct series *series, double time)
{
	size_t i = point_at(series, time);

	if (i == series->last || time <= series->until[i])
		return series->kept[i];
	return series->kept[i] + (series->kept[i + 1] - series->kept[i]) * (time - series->until[i]) /
	                                 (series->since[i + 1] - series->until[i]);
}

static double gain_since(const struct series *series, size_t point)
{
	return series->kept[series->last] - series->kept[point];
}

/* At how many later points the series rose by more than half its swing and 1/64 of its gain. */
static size_t rises_since(const struct series *series, size_t point)
{
	double level = series->kept[point], tiny = MAX(series->swing / 2, gain_since(series, point) / 64);
	size_t rises = 0;

	for (size_t i = point + 1; i <= series->last; i++) {
		if (series->kept[i] > level + tiny) {
			level = series->kept[i];
			rises++;
		}
	}
	return rises;
}

static bool outgrows_swings(const struct series *series, size_t from)
{
	return gain_since(series, from) > 3 * series->swing;
}

static void measure(struct series *series)
{
	double highest = 0;

	series->length = series->until[series->last] - series->since[0];
	series->kept[series->last] = (double)series->bytes[series->last];
	for (size_t i = series->last; i--;)
		series->kept[i] = MIN(series->kept[i + 1], (double)series->bytes[i]);
	series->swing = 0;
	for (size_t i = point_at(series, start_of_last(series, .5)); i <= series->last; i++) {
		highest = MAX(highest, (double)series->bytes[i]);
		series->swing = MAX(series->swing, highest - (double)series->bytes[i]);
	}
}

/* Cuts the time since `start` into equal parts. Returns the last part's gain as a share of the largest gain,
 * and sets *least to the smallest gain's share. */
static double pace_since(const struct series *series, double start, double *least)
{
	double part = (series->until[series->last] - start) / PARTS, gain = 0, smallest = 0, largest = 0;

	for (int i = 0; i < PARTS; i++) {
		gain = kept_at(series, start + (i + 1) * part) - kept_at(series, start + i * part);
		smallest = i ? MIN(smallest, gain) : gain;
		largest = MAX(largest, gain);
	}
	*least = largest > 0 ? smallest / largest : 0;
	/* The last point may be on top of a swing. */
	return largest > 0 ? (gain - series->swing) / largest : 0;
}

/* Whether the series rises from some point in the last `share` of the run to the end, and gains in the last
 * third of that time at least `pace` times what it gained in the best third. Sets *from to the point where
 * the rise starts. */
static bool rises_steadily(const struct series *series, double share, double pace, size_t *from)
{
	size_t first = point_at(series, start_of_last(series, share));
	double foot = series->kept[first] + MAX(series->swing, gain_since(series, first) / 32), least;
	size_t needed = MAX(MIN(series->last - first, (size_t)FEWEST_RISES), (size_t)PARTS);

	if (!outgrows_swings(series, first))
		return false;
	for (*from = first; series->kept[*from + 1] <= foot;)
		++*from;
	/* The last few entries of a cache that is all but full come at random, and may look steady. */
	if (gain_since(series, first) < gain_since(series, 0) / 50)
		needed = MAX(needed, (series->last - first) / 2);
	return rises_since(series, *from) >= needed &&
	       pace_since(series, series->until[*from], &least) >= pace && least > 0;
}

/* A rise is a new high by more than the swing. A step is a run of rises between two pauses. */
struct steps {
	size_t rises, late_rises, count;  /* late ones are in the later half */
	double pauses[REMEMBERED_PAUSES]; /* between the latest steps */
	double last_time;                 /* when the latest step ended */
};

/* Rises of `smallest` or less are passed over. */
static struct steps find_steps(const struct series *series, double smallest)
{
	struct steps steps = { 0 };
	double level = (double)series->bytes[0];

	for (size_t i = 1; i <= series->last; i++) {
		if ((double)series->bytes[i] <= level + MAX(series->swing, smallest))
			continue;
		double pause = series->until[i - 1] - steps.last_time;
		if (!steps.count)
			steps.count = 1;
		else if (pause >= SHORTEST_PAUSE * series->length &&
		         (double)series->bytes[i] - (double)series->bytes[i - 1] > smallest / 2)
			steps.pauses[steps.count++ % REMEMBERED_PAUSES] = pause;
		steps.rises++;
		steps.late_rises += series->since[i] > start_of_last(series, .5);
		steps.last_time = series->since[i];
		level = (double)series->bytes[i];
	}
	return steps;
}

static bool is_overdue(const struct series *series, const struct steps *steps)
{
	double longest = 0;

	for (int i = 0; i < REMEMBERED_PAUSES; i++)
		longest = MAX(longest, steps->pauses[i]);
	return series->until[series->last] - steps->last_time > PATIENCE * longest;
}

/* Whether the lows of a sawtooth climb all through the run, as when a program with a garbage collector leaks.
 * Moments seldom meet a low exactly, so the lows that are compared lie a third of the run apart. */
static bool has_rising_lows(const struct series *series, size_t middle)
{
	double before = kept_at(series, start_of_last(series, 5. / 6));

	for (int sixths = 3; sixths > 0; sixths -= 2) {
		double low = kept_at(series, start_of_last(series, sixths / 6.));
		if (low - before <= series->swing / 12)
			return false;
		before = low;
	}
	return gain_since(series, middle) >= gain_since(series, 0) / 16;
}

/* For a series that has gained in its later half, from the point `middle` on, but not steadily. */
static bool has_risen_lately(const struct series *series, size_t middle, const struct steps *steps)
{
	/* A line that also frees drifts a little, as a full cache does. */
	bool is_more_than_a_stray = (steps->late_rises >= PARTS && series->swing <= 0) ||
	                            gain_since(series, middle) >= gain_since(series, 0) / 16;
	double least;
	size_t from;

	return rises_steadily(series, 1. / 8, .75, &from) ||
	       (steps->rises > 1 && is_more_than_a_stray &&
	        steps->last_time >= start_of_last(series, LATELY) &&
	        pace_since(series, start_of_last(series, .5), &least) >= .25);
}

static bool has_levelled(const struct series *series)
{
	double highest = 0;

	for (size_t i = 0; i <= series->last; i++)
		highest = MAX(highest, (double)series->bytes[i]);
	return series->kept[series->last] >= highest / 2 && outgrows_swings(series, 0) &&
	       find_steps(series, MAX(highest / 64, 2 * series->swing)).rises > 1;
}

static enum hl_trend_kind kind_if_unsteady(const struct series *series, size_t middle)
{
	if (outgrows_swings(series, middle)) {
		struct steps steps = find_steps(series, gain_since(series, middle) / 16);
		if (gain_since(series, middle) >= gain_since(series, 0) / 4 && !is_overdue(series, &steps))
			return steps.count >= FEWEST_STEPS ? HL_TREND_GROWING : HL_TREND_UNCLEAR;
		if (has_risen_lately(series, middle, &steps))
			return HL_TREND_UNCLEAR;
	} else if (has_rising_lows(series, middle)) {
		return HL_TREND_UNCLEAR;
	}
	return has_levelled(series) ? HL_TREND_LEVELLED : HL_TREND_NONE;
}

/* Of the first `count` points. */
static struct hl_trend trend_until(const struct hl_trend_times *times, const int64_t *bytes, size_t count)
{
	static const double shares[] = { 1. / 2, 1. / 4 };
	struct series series;
	size_t from;

	if (!count || bytes[count - 1] <= 0)
		return (struct hl_trend){ .kind = HL_TREND_NONE };
	series.since = times->since_s;
	series.until = times->until_s;
	series.bytes = bytes;
	series.last = count - 1;
	measure(&series);

	double end = series.until[series.last], half_time = start_of_last(&series, .5);
	for (size_t i = 0; i < sizeof shares / sizeof *shares; i++)
		if (rises_steadily(&series, shares[i], .5, &from) &&
		    end - series.until[from] > LATELY * (end - times->work_start_s))
			return (struct hl_trend){ HL_TREND_GROWING, from, series.last,
				                  end - series.until[from] };
	from = point_at(&series, half_time);
	return (struct hl_trend){ kind_if_unsteady(&series, from), from, series.last,
		                  end - MIN(series.until[from], half_time) };
}

size_t hl_trend_before_clean_up(const struct hl_trend_times *times, const int64_t *bytes)
{
	if (!times->ends_in_exit || !times->count)
		return times->count;

	size_t last = times->count - 1, top = last;
	size_t ledge = last; /* the earliest point so far from which it fell by more than the slack */
	double end = times->until_s[last], length = end - times->since_s[0], slack = 0;
	for (size_t i = 0; i <= last; i++)
		slack = MAX(slack, (double)bytes[i] / 32);
	/* Walk back from the end while the bytes rise. Stop past their top, or where they stay level for
	 * long. */
	for (size_t i = last; i--;) {
		if ((double)bytes[i] < (double)bytes[top] - slack ||
		    times->until_s[ledge] - times->since_s[i + 1] > LATELY * length)
			break;
		if (bytes[i] > bytes[top])
			top = i;
		if ((double)bytes[i] > (double)bytes[ledge] + slack)
			ledge = i;
	}
	return ledge < last && end - times->until_s[ledge] <= LONGEST_CLEAN_UP * length ? top + 1
	                                                                                : times->count;
}

struct hl_trend hl_trend_of(const struct hl_trend_times *times, const int64_t *bytes)
{
	struct hl_trend whole = trend_until(times, bytes, times->count);
	size_t own_count = hl_trend_before_clean_up(times, bytes),
	       count = MIN(own_count, times->before_clean_up);

	if (whole.kind == HL_TREND_GROWING || count == times->count)
		return whole;

	struct hl_trend before = trend_until(times, bytes, count);
	/* The highest point may lie within the clean-up, so try without it, unless a long rest came before
	 * it. */
	if (before.kind != HL_TREND_GROWING && count > 1 &&
	    times->until_s[count - 1] - times->until_s[count - 2] <
	            LATELY / 2 * (times->until_s[count - 1] - times->since_s[0])) {
		struct hl_trend earlier = trend_until(times, bytes, count - 1);
		before = earlier.kind == HL_TREND_GROWING ? earlier : before;
	}
	double half_of_gain_kept = ((double)bytes[before.from] + (double)bytes[before.to]) / 2;
	if (before.kind == HL_TREND_GROWING && (double)bytes[times->count - 1] < half_of_gain_kept)
		before.kind = HL_TREND_FREED;
	return before.kind < whole.kind ? before : whole;
}
