#include "base/quota.h"
#include "base/map.h"
#include "base/settings.h"
#include "common/sys/system_memory.h"
#include "tests/unit/suite.h"
#include "track/name_pattern.h"

#define MIB ((uint64_t)1 << 20)

START_TEST(default_follows_the_peak_up_to_a_sixteenth_of_the_memory)
{
	uint64_t most = hl_system_memory_limit("") / 16;

	HL_SETTING(STACK_MEMORY) = HL_AUTO;
	hl_quota_reset();
	hl_quota_spend(MIB);
	hl_quota_update(1000 * MIB, 0);
	ck_assert_uint_eq(hl_quota_size(), HL_MIN(64 * MIB, most));
	hl_quota_update(2000 * MIB, 0);
	ck_assert_uint_eq(hl_quota_size(), HL_MIN(100 * MIB, most));
	hl_quota_update(most * 40, 0);
	ck_assert_uint_eq(hl_quota_size(), HL_MIN(4096 * MIB, most));
}
END_TEST

START_TEST(a_given_size_holds_whatever_the_peak)
{
	HL_SETTING(STACK_MEMORY) = 8 * MIB;
	hl_quota_reset();
	hl_quota_update(4000 * MIB, 0);
	ck_assert_uint_eq(hl_quota_size(), 8 * MIB);
}
END_TEST

START_TEST(it_is_as_full_as_a_file_that_cannot_grow)
{
	HL_SETTING(STACK_MEMORY) = 8 * MIB;
	hl_quota_reset();
	hl_quota_spend(3 * MIB);
	hl_quota_update(0, 16);
	ck_assert_uint_eq(hl_quota_used(), 3 * MIB);
	hl_quota_update(0, 48);
	ck_assert_uint_eq(hl_quota_used(), 6 * MIB);
}
END_TEST

START_TEST(map_does_not_grow_for_keys_that_were_dropped)
{
	enum { ALIVE = 100, COUNT = 300000 };
	struct hl_map map = HL_MAP(_i);

	hl_quota_reset();
	for (uint64_t i = 1; i <= COUNT; i++) {
		hl_map_put(&map, hl_map_key(i), i);
		if (i > ALIVE)
			hl_map_drop(&map, hl_map_key(i - ALIVE));
	}
	for (uint64_t i = COUNT - 2 * ALIVE; i <= COUNT; i++)
		ck_assert_uint_eq(hl_map_get(&map, hl_map_key(i)), i > COUNT - ALIVE ? i : 0);
	ck_assert_uint_le(hl_quota_used(), MIB);
}
END_TEST

START_TEST(large_map_is_empty_after_each_clearing)
{
	enum { COUNT = 40000 };
	struct hl_map map = HL_MAP(_i);

	hl_quota_reset();
	for (uint64_t round = 1; round <= 4; round++) {
		ck_assert_uint_eq(hl_map_get(&map, hl_map_key(COUNT)), 0);
		for (uint64_t i = 1; i <= COUNT; i++)
			hl_map_put(&map, hl_map_key(i), round);
		ck_assert_uint_eq(hl_map_get(&map, hl_map_key(COUNT)), round);
		ck_assert(hl_map_clear(&map));
	}
	ck_assert_uint_le(hl_quota_used(), (_i == HL_MAP_SHARED ? 13 : 5) * MIB);
}
END_TEST

static const char *const patterns[][2] = {
	{ "conn-17", "conn-*" },
	{ "worker12", "worker*" },
	{ "cache1", "cache*" },
	{ "pool-3-thread-41", "pool-*-thread-*" },
	{ "job 3fa85f64-5717-4562-b3fc", "job *-*-*-*" },
	{ "at 0x7ffe10", "at *" },
	{ "face added", "face added" },
	{ "2nd", "*nd" },
	{ "", "" },
};

START_TEST(pattern_has_a_star_for_each_number)
{
	char pattern[32];

	hl_name_pattern(patterns[_i][0], pattern);
	ck_assert_str_eq(pattern, patterns[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, default_follows_the_peak_up_to_a_sixteenth_of_the_memory);
	tcase_add_test(tests, a_given_size_holds_whatever_the_peak);
	tcase_add_test(tests, it_is_as_full_as_a_file_that_cannot_grow);
	tcase_add_loop_test(tests, map_does_not_grow_for_keys_that_were_dropped, HL_MAP_PLAIN,
	                    HL_MAP_CACHE + 1);
	tcase_add_loop_test(tests, large_map_is_empty_after_each_clearing, HL_MAP_PLAIN, HL_MAP_CACHE + 1);
	tcase_add_loop_test(tests, pattern_has_a_star_for_each_number, 0, sizeof patterns / sizeof *patterns);
}
