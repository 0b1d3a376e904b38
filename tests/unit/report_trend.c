#include "report/analyse/trend.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <sys/param.h>

enum { POINTS = 60, CACHE = 40 << 20, SEEDS = 200 };

static unsigned seed;

static int64_t noise(int64_t size)
{
	return rand_r(&seed) % size;
}

static int64_t leak(int64_t i)
{
	return 100 * i;
}

static int64_t late_leak(int64_t i)
{
	return 100 * MAX(i - 50, 0);
}

static int64_t rare_leak(int64_t i)
{
	return i / 9;
}

static int64_t noisy_leak(int64_t i)
{
	return 100 * i + noise(500);
}

static int64_t leak_beside_cache(int64_t i)
{
	return MIN(i, 10) * CACHE + 100 * i;
}

static int64_t doubling_array(int64_t i)
{
	return i ? (int64_t)1 << (64 - __builtin_clzll((uint64_t)i)) : 0;
}

static int64_t slow_cache(int64_t i)
{
	return MIN(i, 52) * (CACHE / 52);
}

static int64_t busy_cache(int64_t i)
{
	return MIN(i, 40) * (CACHE / 40) + noise(200000);
}

static int64_t table(int64_t i)
{
	return i ? CACHE : 0;
}

static int64_t ring(int64_t i)
{
	return i ? CACHE + noise(1 << 20) : 0;
}

static int64_t sawtooth(int64_t i)
{
	return i % 20 * 1000;
}

static int64_t three_phases(int64_t i)
{
	return (i + 19) / 20 * CACHE;
}

static const struct {
	int64_t (*at)(int64_t i);
	enum hl_trend_kind kind;
} shapes[] = {
	{ leak, HL_TREND_GROWING },
	{ late_leak, HL_TREND_GROWING },
	{ rare_leak, HL_TREND_GROWING },
	{ noisy_leak, HL_TREND_GROWING },
	{ leak_beside_cache, HL_TREND_GROWING },
	{ doubling_array, HL_TREND_GROWING },
	{ slow_cache, HL_TREND_LEVELLED },
	{ busy_cache, HL_TREND_LEVELLED },
	{ table, HL_TREND_NONE },
	{ ring, HL_TREND_NONE },
	{ sawtooth, HL_TREND_NONE },
	{ three_phases, HL_TREND_UNCLEAR },
};

static struct hl_trend trend_of(int64_t (*at)(int64_t), int64_t *series)
{
	for (int i = 0; i < POINTS; i++)
		series[i] = at(i);
	return hl_trend_of(series, POINTS);
}

/* Noise can look like anything, but seldom does. */
START_TEST(shapes_are_told_apart)
{
	int64_t series[POINTS];
	int wrong = 0;

	for (unsigned i = 0; i < SEEDS; i++) {
		seed = i;
		wrong += trend_of(shapes[_i].at, series).kind != shapes[_i].kind;
	}
	ck_assert_int_le(wrong, SEEDS / 100);
}
END_TEST

START_TEST(rate_leaves_the_warm_up_out)
{
	int64_t series[POINTS];
	struct hl_trend trend = trend_of(_i ? late_leak : leak_beside_cache, series);

	ck_assert_int_eq(series[trend.to] - series[trend.from], 100 * (int64_t)(trend.to - trend.from));
}
END_TEST

START_TEST(teardown_is_a_fall_at_the_very_end)
{
	static const int64_t freed[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 4, 0, 0 };
	static const int64_t flat[] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 9 };

	ck_assert_uint_eq(hl_trend_before_teardown(freed, 12), 9);
	ck_assert_uint_eq(hl_trend_before_teardown(flat, 12), 12);
	ck_assert_uint_eq(hl_trend_before_teardown(flat, 1), 1);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, shapes_are_told_apart, 0, sizeof shapes / sizeof *shapes);
	tcase_add_loop_test(tests, rate_leaves_the_warm_up_out, 0, 2);
	tcase_add_test(tests, teardown_is_a_fall_at_the_very_end);
}
