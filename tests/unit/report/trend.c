/* Each shape of the table, as it may be sampled, at any scale, and with noise. */
#include "report/analyse/growth/trend.h"
#include "tests/programs/growth/shapes.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>

enum { SEEDS = 200, TICKS = 2000 };

static const char *const verdicts[] = {
	[HL_TREND_GROWING] = "growing",   [HL_TREND_FREED] = "freed", [HL_TREND_UNCLEAR] = "unclear",
	[HL_TREND_LEVELLED] = "levelled", [HL_TREND_NONE] = "none",
};

struct variant {
	int points;
	bool rests;    /* the process does nothing else, so there are points only where the shape changes */
	double jitter; /* of each point's time, as a share of the gap */
	double noise;  /* the most that a restless buffer on the same line adds */
	double seconds, bytes;
	unsigned seed;
};

struct sampled {
	struct hl_trend_times times;
	int64_t bytes[HL_TREND_MOST_POINTS];
};

static double chance(struct variant *variant)
{
	return rand_r(&variant->seed) / (RAND_MAX + 1.);
}

static void add_point(struct sampled *sampled, struct variant *variant, double amount, double since,
                      double until)
{
	size_t i = sampled->times.count++;

	sampled->times.since_s[i] = since * variant->seconds;
	sampled->times.until_s[i] = until * variant->seconds;
	sampled->bytes[i] = llround((amount + (i ? variant->noise * chance(variant) : 0)) * variant->bytes);
}

/* As the library does: at the first change after a point is due, it keeps what was held until then. */
static struct sampled sample(const struct shape *shape, struct variant variant)
{
	struct sampled sampled = { .times.ends_in_exit = shape->exits };
	double held = 0, since = 0, due = 1. / variant.points;

	add_point(&sampled, &variant, 0, 0, 0);
	for (int tick = 1, point = 1; tick <= TICKS; tick++) {
		double t = (double)tick / TICKS, amount = shape->at(t);
		if (variant.rests && amount == held)
			continue;
		if (t >= due && tick < TICKS) {
			add_point(&sampled, &variant, held, since, t);
			point = (int)fmax(point + 1, floor(t * variant.points) + 1);
			due = (point + variant.jitter * (chance(&variant) - .5)) / variant.points;
		}
		held = amount;
		since = t;
	}
	add_point(&sampled, &variant, held, since, 1);
	sampled.times.before_clean_up = hl_trend_before_clean_up(&sampled.times, sampled.bytes);
	return sampled;
}

static const char *verdict_of(const struct shape *shape, struct variant variant)
{
	struct sampled sampled = sample(shape, variant);

	return verdicts[hl_trend_of(&sampled.times, sampled.bytes).kind];
}

START_TEST(shape_has_its_verdict_at_any_scale)
{
	static const double scales[][2] = { { .02, 1e4 }, { 5, 1e8 }, { 3e6, 1e4 }, { 3e6, 1e13 } };
	const struct shape *shape = &shapes[_i];

	for (int points = 40; points <= 120; points += 8) {
		for (int i = 0; i < 8; i++) {
			const char *verdict =
				verdict_of(shape, (struct variant){ .points = points,
			                                            .rests = i % 2,
			                                            .seconds = scales[i / 2][0],
			                                            .bytes = scales[i / 2][1] });
			ck_assert_msg(strcmp(verdict, shape->verdict) == 0,
			              "%s is %s at %d points, variant %d", shape->name, verdict, points, i);
		}
	}
}
END_TEST

/* Noise can look like anything, but seldom does. */
START_TEST(shape_has_its_verdict_with_jitter_and_noise)
{
	const struct shape *shape = &shapes[_i];
	int wrong = 0;

	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct variant variant = { 64, seed % 2, .8, .002 * (seed % 5), 60, 1e7, seed };
		wrong += strcmp(verdict_of(shape, variant), shape->verdict) != 0;
	}
	ck_assert_msg(wrong <= SEEDS / 50, "%s is wrong %d times", shape->name, wrong);
}
END_TEST

static bool says_it_grows(const char *verdict)
{
	return strcmp(verdict, "growing") == 0 || strcmp(verdict, "freed") == 0;
}

/* A profile with very many stacks has few moments. Then "unclear" is an honest answer to anything. */
START_TEST(few_points_give_no_wrong_verdict)
{
	const struct shape *shape = &shapes[_i];

	for (int points = 16; points < 40 && strcmp(shape->verdict, "unclear") != 0; points++) {
		const char *verdict =
			verdict_of(shape, (struct variant){ points, .seconds = 9, .bytes = 1e7 });
		ck_assert_msg(strcmp(verdict, "unclear") == 0 ||
		                      says_it_grows(verdict) == says_it_grows(shape->verdict),
		              "%s is %s at %d points", shape->name, verdict, points);
	}
}
END_TEST

START_TEST(noise_alone_does_not_grow)
{
	const struct shape level = { .exits = _i, .at = table_made_once };

	for (unsigned seed = 0; seed < 5 * SEEDS; seed++) {
		const char *verdict = verdict_of(
			&level, (struct variant){ 16 + (int)seed % 49, false, .8, 1, 60, 1e7, seed });
		ck_assert_msg(!says_it_grows(verdict), "%s with seed %u", verdict, seed);
	}
}
END_TEST

/* Over the whole run, the rate gives what the shape gains at its present pace. */
START_TEST(rate_is_that_of_now)
{
	static const struct {
		double (*at)(double t);
		double rate;
	} known[] = { { leak, 1 },
		      { leak_that_began_late, 5 },
		      { leak_after_a_warm_up, 1 },
		      { leak_after_a_long_import, 2 },
		      { leak_in_24_steps, 1 },
		      { leak_in_5_steps, 1 },
		      { array_that_just_doubled, 1 } };
	struct variant variant = { 64, _i % 2, .seconds = 1, .bytes = 1e6 };
	struct sampled sampled = sample(&(struct shape){ .at = known[_i / 2].at }, variant);
	struct hl_trend trend = hl_trend_of(&sampled.times, sampled.bytes);
	double rate = (double)(sampled.bytes[trend.to] - sampled.bytes[trend.from]) / trend.seconds / 1e6;

	ck_assert_double_eq_tol(rate / known[_i / 2].rate, 1, _i < 10 ? .1 : .25);
}
END_TEST

/* No rate is one that the holdings rule out: it has gone on for a tenth of the run. */
START_TEST(rate_fits_the_holdings)
{
	for (int rests = 0; rests <= 1; rests++) {
		struct sampled sampled =
			sample(&shapes[_i], (struct variant){ 64, rests, .seconds = 10, .bytes = 1e6 });
		struct hl_trend trend = hl_trend_of(&sampled.times, sampled.bytes);
		ck_assert(trend.kind == HL_TREND_NONE || trend.seconds >= 1);
		ck_assert(!hl_trend_has_rate(trend.kind) ||
		          sampled.bytes[trend.to] > sampled.bytes[trend.from]);
	}
}
END_TEST

/* An interpreter takes its time to free everything else, and meanwhile the leak rests. */
START_TEST(leak_shows_through_a_long_clean_up)
{
	struct variant variant = { 64, .seconds = 1, .bytes = 1e6 };
	struct sampled heap = sample(&(struct shape){ .exits = true, .at = container_freed_slowly }, variant);
	int64_t leaked[HL_TREND_MOST_POINTS];

	for (size_t i = 0; i < heap.times.count; i++)
		leaked[i] = llround(1000 * ramp(heap.times.since_s[i], 0, .8));
	ck_assert_int_eq(hl_trend_of(&heap.times, leaked).kind, HL_TREND_GROWING);
	heap.times.before_clean_up = heap.times.count;
	ck_assert_int_eq(hl_trend_of(&heap.times, leaked).kind, HL_TREND_LEVELLED);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, shape_has_its_verdict_at_any_scale, 0, SHAPE_COUNT);
	tcase_add_loop_test(tests, shape_has_its_verdict_with_jitter_and_noise, 0, SHAPE_COUNT);
	tcase_add_loop_test(tests, few_points_give_no_wrong_verdict, 0, SHAPE_COUNT);
	tcase_add_loop_test(tests, noise_alone_does_not_grow, 0, 2);
	tcase_add_loop_test(tests, rate_is_that_of_now, 0, 14);
	tcase_add_loop_test(tests, rate_fits_the_holdings, 0, SHAPE_COUNT);
	tcase_add_test(tests, leak_shows_through_a_long_clean_up);
}
