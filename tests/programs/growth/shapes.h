/* shapes.h: how a line's memory can move over a run, and the verdict that a user would call right.
 * tests/unit/report/trend.c samples these shapes in many ways, and follow.c allocates them for real.
 *
 * A shape gives the amount held at time t, from 0 to 1. What matters in it has a size of about 1. */
#ifndef SHAPES_H
#define SHAPES_H

#include <math.h>
#include <stdbool.h>

/* From 0 at `from` to 1 at `to`, and level outside. */
static double ramp(double t, double from, double to)
{
	return fmin(fmax((t - from) / (to - from), 0), 1);
}

/* The same in equal steps, the first at `from` and the last at `to`. */
static double stairs(double t, double from, double to, int steps)
{
	return t < from ? 0 : (floor(ramp(t, from, to) * (steps - 1)) + 1) / steps;
}

static double teeth(double t, double period)
{
	return fmod(t, period) / period;
}

/* An array that doubles when it is full, for the last time at `last`. */
static double doubling(double t, double last)
{
	return t < last / 1024 ? 0 : exp2(floor(log2(fmin(t, last) / last)));
}

static double at_odd_times(double t)
{
	static const double times[] = { .04, .07, .19, .22, .24, .41, .47, .58, .61, .62, .79, .88 };
	double held = 0;

	for (int i = 0; i < 12; i++)
		held += t >= times[i];
	return held / 12;
}

/* As recorded of the values in a Redis that had reached its maxmemory. */
static double at_maxmemory(double t)
{
	static const int kilobytes[] = { 5762, 5757, 5754, 5752, 5753, 5755, 5763,
		                         5767, 5800, 5803, 5800, 5815, 5825 };

	return ramp(t, 0, .45) * kilobytes[(int)(ramp(t, .5, .98) * 12)] / 5762;
}

/* clang-format off */
#define SHAPES(X) /* name, verdict, whether the process exits at 1, amount */ \
	X(leak,                       growing,  false, t) \
	X(leak_until_exit,            growing,  true,  t) \
	X(leak_that_began_late,       growing,  false, ramp(t, .8, 1)) \
	X(leak_after_a_warm_up,       growing,  false, 20 * ramp(t, 0, .15) + t) \
	X(leak_after_a_long_import,   growing,  false, 20 * ramp(t, 0, .65) + 2 * t) \
	X(leak_that_speeds_up,        growing,  false, t * t * t) \
	X(leak_that_slows_a_little,   growing,  false, sqrt(t)) \
	X(leak_after_a_quiet_night,   growing,  false, ramp(t, 0, .3) + ramp(t, .78, 1)) \
	X(leak_that_has_just_paused,  growing,  false, ramp(t, 0, .97)) \
	X(leak_in_24_steps,           growing,  false, stairs(t, .02, .98, 24)) \
	X(leak_in_5_steps,            growing,  false, stairs(t, .1, .86, 5)) \
	X(leak_at_odd_times,          growing,  false, at_odd_times(t)) \
	X(leak_in_bursts,             growing,  false, floor(t * 5) / 5 + ramp(teeth(t, .2), .1, .4) / 5) \
	X(leak_under_small_teeth,     growing,  false, t + teeth(t, .07) / 16) \
	X(array_that_just_doubled,    growing,  false, doubling(t, .95)) \
	X(array_about_to_double,      growing,  false, doubling(t, .62)) \
	X(cache_still_filling,        growing,  false, 1 - exp(-t)) \
	X(container_freed_at_exit,    freed,    true,  t < .999 ? t : 0) \
	X(container_freed_slowly,     freed,    true,  ramp(t, 0, .8) - ramp(t, .8, 1)) \
	X(steps_freed_at_exit,        freed,    true,  stairs(t, .02, .94, 24) - ramp(t, .96, .99)) \
	X(brief_leak_then_clean_up,   freed,    true,  ramp(t, .78, .92) - ramp(t, .94, .99)) \
	X(last_stage,                 freed,    true,  t < .999 ? ramp(t, .67, 1) : 0) \
	X(three_steps,                unclear,  false, stairs(t, .3, .9, 3)) \
	X(rise_that_has_just_begun,   unclear,  false, ramp(t, .93, 1)) \
	X(teeth_that_leave_a_tenth,   unclear,  false, floor(t / .128) / 10 + teeth(t, .128)) \
	X(leak_under_large_teeth,     unclear,  false, t + teeth(t, .11) / 2.5) \
	X(cache_full_early,           levelled, false, ramp(t, 0, .2)) \
	X(cache_full_late,            levelled, false, ramp(t, 0, .85)) \
	X(cache_filled_late,          levelled, false, ramp(t, .6, .8)) \
	X(cache_that_nears_its_limit, levelled, false, 1 - exp(-t * 7)) \
	X(cache_that_evicts,          levelled, false, ramp(t, 0, .4) - (t > .4) * teeth(t, .05) / 20) \
	X(cache_that_drifts,          levelled, false, at_maxmemory(t)) \
	X(cache_freed_at_exit,        levelled, true,  ramp(t, 0, .5) - ramp(t, .95, 1)) \
	X(load_then_rest,             levelled, false, ramp(t, 0, .09)) \
	X(load_then_rest_then_exit,   levelled, true,  ramp(t, 0, .09)) \
	X(steps_that_stopped,         levelled, false, stairs(t, .02, .7, 24)) \
	X(array_that_stopped,         levelled, false, doubling(t, .3)) \
	X(import_then_one_more,       levelled, false, ramp(t, 0, .2) + (t > .93) / 50.) \
	X(table_made_once,            none,     false, t > 0) \
	X(table_made_late,            none,     false, t > .9) \
	X(first_stage,                none,     true,  t < .33 ? ramp(t, 0, .33) : 0) \
	X(middle_stage,               none,     true,  t < .67 ? ramp(t, .33, .67) : 0) \
	X(stage_freed_a_while_ago,    none,     true,  t < .8 ? t : 0) \
	X(stage_just_freed,           none,     false, t < .97 ? t : 0) \
	X(stage_that_leaves_a_little, none,     false, t < .6 ? t : .01) \
	X(queue_that_drains,          none,     true,  ramp(t, 0, .5) - ramp(t, .5, 1)) \
	X(sawtooth,                   none,     false, teeth(t, .13)) \
	X(sawtooth_until_exit,        none,     true,  t < .999 ? teeth(t, .2) : 0) \
	X(sawtooth_with_three_teeth,  none,     false, teeth(t, .34)) \
	X(daily_wave,                 none,     false, (1 - cos(t * 22)) / 2)
/* clang-format on */

#define AS_FUNCTION(name, verdict, exits, amount) \
	static double name(double t) \
	{ \
		return amount; \
	}
SHAPES(AS_FUNCTION)

#define AS_ROW(name, verdict, exits, amount) { #name, #verdict, exits, name },
static const struct shape {
	const char *name, *verdict;
	bool exits;
	double (*at)(double t);
} shapes[] = { SHAPES(AS_ROW) };

enum { SHAPE_COUNT = sizeof shapes / sizeof *shapes };

#endif
