#include "base/program.h"
#include "python/hooks/pool_entries.h"
#include "tests/unit/suite.h"
#include "track/blocks.h"
#include "track/leaves.h"
#include "track/sample_filter.h"

#include <stdlib.h>
#include <unistd.h>

static const size_t extents[] = { 8, 16, 32, 48, 65528, 65536, 1 << 20 };

START_TEST(neighbouring_blocks_have_entries_of_their_own)
{
	const char *first = (const char *)0x7f0000fffff8;
	size_t extent = extents[_i];

	hl_program.page_size = (size_t)getpagesize();
	for (uint32_t i = 0; i < 100; i++)
		*hl_shadow_make(hl_shadow_key(first + i * extent, extent)) = i + 1;
	for (uint32_t i = 0; i < 100; i++) {
		struct hl_live_block block = hl_block_of(first + i * extent, extent, false);
		ck_assert_uint_eq(hl_blocks_take(NULL, block), i + 1);
		ck_assert_uint_eq(hl_blocks_take(NULL, block), 0);
	}
	ck_assert_uint_eq(hl_blocks_take(NULL, hl_block_of((const void *)0x1000, extent, false)), 0);
}
END_TEST

START_TEST(pooled_blocks_are_found_without_their_size)
{
	size_t size = (size_t)_i * HL_POOLED_STEP;
	const char *first = (const char *)0x7f1000000030 + size * 0x1000;
	uint32_t last_cell = (1 << HL_SHADOW_CELL_BITS) - 1;

	hl_program.page_size = (size_t)getpagesize();
	for (uint32_t i = 0; i < 100; i++)
		if (i % 3)
			*hl_shadow_make(hl_pooled_key(first + i * size, size)) =
				hl_pooled_entry(last_cell - i, size);
	for (uint32_t i = 0; i < 100; i++) {
		const uint32_t *entry = hl_pooled_find(first + i * size);
		ck_assert_uint_eq(entry ? hl_pooled_cell_in(*entry) : 0, i % 3 ? last_cell - i : 0);
		ck_assert_uint_eq(entry ? hl_pooled_size_in(*entry) : size, size);
	}
}
END_TEST

START_TEST(only_leaves_that_stay_empty_and_unused_are_removed)
{
	const uint64_t full = 1 << 20, late = 2 << 20, empty = 3 << 20, far = (uint64_t)1 << 30;

	hl_program.page_size = (size_t)getpagesize();
	*hl_shadow_make(full) = 1;
	uint32_t *held = hl_shadow_make(late);
	ck_assert(hl_shadow_make(empty) && hl_shadow_make(far) && hl_shadow_retire());
	*held = 2;
	ck_assert(hl_shadow_remove_retired());
	ck_assert_uint_eq(hl_leaves_bytes, 2 * (size_t)HL_LEAF_SIZE);
	ck_assert(!hl_shadow_find(empty) && !hl_shadow_find(far) && !hl_shadow_find_quickly(late));
	ck_assert_uint_eq(hl_shadow_take(late), 2);

	/* A lookup saves a retired leaf, and an emptied branch serves other keys. */
	ck_assert(hl_shadow_retire());
	held = hl_shadow_find(late);
	ck_assert(hl_shadow_remove_retired());
	ck_assert_ptr_eq(hl_shadow_find_quickly(late), held);
	*hl_shadow_make(2 * far) = 3;
	ck_assert_uint_eq(hl_shadow_take(far), 0);
	ck_assert_uint_eq(hl_shadow_take(2 * far), 3);
	ck_assert_uint_eq(hl_shadow_take(full), 1);
}
END_TEST

START_TEST(cell_keeps_what_it_held_at_the_peak)
{
	struct hl_cell cell HL_CACHE_LINE = { .subject = 77 };

	hl_cell_charge(&cell, 24, 20);
	hl_cell_charge(&cell, 40, 33);
	hl_peak.epoch++;
	hl_cell_release(&cell, 40, true);
	hl_cell_release(&cell, 24, false);
	hl_cell_charge(&cell, 56, 50);

	struct hl_cell expected = { .allocs = 3,
		                    .allocated_bytes = 120,
		                    .requested_bytes = 103,
		                    .temporary = 1,
		                    .live_bytes = 56,
		                    .subject = 77,
		                    .live_blocks = 1,
		                    .peak_bytes = 64,
		                    .epoch = 1,
		                    .peak_blocks = 2 };
	ck_assert_mem_eq(&cell, &expected, sizeof cell);
}
END_TEST

static int64_t no_mark(int64_t peak_bytes)
{
	(void)peak_bytes;
	return INT64_MAX;
}

/* Plays many threads' calls in turn, beside a plain running maximum. */
START_TEST(peak_is_never_above_and_at_most_a_4096th_below)
{
	static struct hl_thread threads[64];
	uint32_t count = _i ? 64 : 1;
	int64_t live = 0, peak = 0;
	unsigned seed = 1;

	for (uint32_t i = 0; i < count; i++) {
		threads[i].next = hl_threads.first;
		hl_threads = (struct hl_threads){ .first = &threads[i], .count = i + 1 };
	}
	hl_peak_reset(true, no_mark, INT64_MAX);
	for (int step = 0; step < 1000000; step++) {
		struct hl_thread *thread = &threads[(unsigned)rand_r(&seed) % count];
		int64_t size = rand_r(&seed) % 1000 ? rand_r(&seed) % 500 : rand_r(&seed) % 100000;
		bool grows = size > live || rand_r(&seed) % 100 < (step / 50000 % 3 == 2 ? 45 : 55);

		live += grows ? size : -size;
		peak = HL_MAX(peak, live);
		if (!grows)
			hl_count_free(thread, (size_t)size);
		else if (!hl_count_alloc(thread, (size_t)size))
			hl_peak_exceeded(thread);
		if (hl_peak.bytes > peak || hl_peak.bytes < peak - (count > 1 ? peak / 4096 : 0))
			ck_abort_msg("step %d: %ld, not %ld", step, hl_peak.bytes, peak);
	}
	ck_assert_int_gt(peak, 1 << 20);
}
END_TEST

START_TEST(sample_filter_never_denies_a_block_that_it_has)
{
	const char *block = (const char *)0x7f0000001000;

	for (int i = 0; i < _i; i++)
		hl_sample_filter_count(block, 1);
	for (int i = 0; i < _i; i++) {
		ck_assert(hl_sample_filter_may_hold(block));
		hl_sample_filter_count(block, -1);
	}
	ck_assert_int_eq(hl_sample_filter_may_hold(block), _i >= UINT8_MAX);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, sample_filter_never_denies_a_block_that_it_has, UINT8_MAX - 1,
	                    UINT8_MAX + 3);
	tcase_add_loop_test(tests, neighbouring_blocks_have_entries_of_their_own, 0,
	                    sizeof extents / sizeof *extents);
	tcase_add_loop_test(tests, pooled_blocks_are_found_without_their_size, 1,
	                    HL_POOLED_LARGEST / HL_POOLED_STEP + 1);
	tcase_add_test(tests, only_leaves_that_stay_empty_and_unused_are_removed);
	tcase_add_test(tests, cell_keeps_what_it_held_at_the_peak);
	tcase_add_loop_test(tests, peak_is_never_above_and_at_most_a_4096th_below, 0, 2);
}
