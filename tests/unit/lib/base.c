#include "base/allocator.h"
#include "base/lock.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/probe.h"
#include "base/symbols.h"
#include "tests/unit/suite.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

START_TEST(map_keeps_colliding_keys_as_it_grows)
{
	struct hl_map map = HL_MAP(_i);

	ck_assert_uint_eq(hl_map_get(&map, 5), 0);
	for (uint64_t i = 1; i <= 3000; i++)
		ck_assert(hl_map_put(&map, i << 6, i));
	ck_assert(hl_map_put(&map, 64, 9));
	for (uint64_t i = 2; i <= 3000; i++)
		ck_assert_uint_eq(hl_map_get(&map, i << 6), i);
	ck_assert_uint_eq(hl_map_get(&map, 64), 9);
	ck_assert_uint_eq(hl_map_get(&map, 3001 << 6), 0);
}
END_TEST

START_TEST(array_keeps_its_items_as_it_grows)
{
	enum { COUNT = 50000 };
	struct hl_array arrays[2] = { 0 };

	for (uint32_t i = 0; i < 2 * COUNT; i++) {
		ck_assert(hl_array_fit(&arrays[i % 2], i / 2 + 1, sizeof i));
		((uint32_t *)arrays[i % 2].items)[i / 2] += i;
	}
	for (uint32_t i = 0; i < 2 * COUNT; i++)
		ck_assert_uint_eq(((uint32_t *)arrays[i % 2].items)[i / 2], i);
}
END_TEST

static bool child_knows(const void *memory)
{
	int status;

	if (fork() == 0) {
		hl_memory_inherit();
		const struct hl_range *range = hl_ranges_after(&hl_own_memory.ranges, (uintptr_t)memory);
		_exit(range && range->start == (uintptr_t)memory && hl_probe_readable(range->start, 1));
	}
	wait(&status);
	ck_assert(WIFEXITED(status));
	return WEXITSTATUS(status);
}

START_TEST(withheld_memory_is_missing_from_that_child_alone)
{
	char *plain = hl_memory_map(1 << 16), *withheld = hl_memory_map_for(1 << 16, HL_MEMORY_WITHHELD);

	*withheld = 'x';
	hl_memory_withhold();
	ck_assert(child_knows(plain));
	ck_assert(!child_knows(withheld));
	hl_memory_stop_withholding();
	ck_assert(child_knows(withheld));
	ck_assert_int_eq(*withheld, 'x');
}
END_TEST

enum { UNITS = 3000 };
static size_t bytes_cut;
static int pieces_made;

static void on_cut(const struct hl_range *range, size_t bytes, int pieces)
{
	(void)range;
	bytes_cut += bytes;
	pieces_made += pieces;
}

/* The model is an array that has the stamp of each address's range, or 0. */
static void check_ranges(const struct hl_ranges *ranges, const uint64_t *model, size_t bytes, int pieces)
{
	uint64_t found[UNITS] = { 0 };

	for (const struct hl_range *range = hl_ranges_after(ranges, 0); range;
	     range = hl_ranges_after(ranges, range->end), pieces--)
		for (uintptr_t at = range->start; at < range->end; at++, bytes--)
			found[at] = range->stamp;
	ck_assert(memcmp(found, model, sizeof found) == 0 && !bytes && !pieces);
}

START_TEST(ranges_follow_a_plain_array)
{
	struct hl_ranges ranges = { 0 };
	uint64_t model[UNITS] = { 0 };
	unsigned seed = 1;
	size_t bytes_added = 0;

	for (uint64_t stamp = 1; stamp <= 5000; stamp++) {
		bool adds = rand_r(&seed) % 3;
		struct hl_range range = { .start = rand_r(&seed) % (UNITS - 100),
			                  .stamp = adds ? stamp : stamp / 2 };
		range.end = range.start + 1 + rand_r(&seed) % (stamp % 50 ? 6 : 100);
		ck_assert(hl_ranges_cut(&ranges, range, on_cut) && (!adds || hl_ranges_add(&ranges, range)));
		for (uintptr_t at = range.start; at < range.end; at++)
			if (model[at] <= range.stamp)
				model[at] = adds ? stamp : 0;
		bytes_added += adds ? range.end - range.start : 0;
		pieces_made += adds;
		check_ranges(&ranges, model, bytes_added - bytes_cut, pieces_made);
	}
}
END_TEST

static struct hl_lock lock;
static long counter;

static void *count_under_lock(void *unused)
{
	for (int i = 0; i < 100000 && hl_lock(&lock); i++) {
		counter++;
		hl_unlock(&lock);
	}
	return unused;
}

START_TEST(lock_excludes)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		ck_assert_int_eq(pthread_create(&threads[i], NULL, count_under_lock, NULL), 0);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	ck_assert_int_eq(counter, 400000);
}
END_TEST

START_TEST(lock_gives_up_on_a_holder_that_never_returns)
{
	pthread_t thread;

	ck_assert(hl_lock(&lock));
	ck_assert(!hl_lock(&lock));
	ck_assert_int_eq(pthread_create(&thread, NULL, count_under_lock, NULL), 0);
	pthread_join(thread, NULL);
	ck_assert_int_eq(counter, 0);
	hl_unlock(&lock);
	ck_assert(hl_lock(&lock));
}
END_TEST

START_TEST(probe_tells_readable_pages_and_keeps_errno)
{
	enum { PAGE = 64 << 10 };
	char *pages = hl_memory_map(2 * PAGE);

	ck_assert_int_eq(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
	errno = EDOM;
	bool whole = hl_probe_readable((uintptr_t)pages, PAGE),
	     across = hl_probe_readable((uintptr_t)pages + PAGE - 4, 8);
	ck_assert_int_eq(errno, EDOM);
	ck_assert(whole && !across);
	ck_assert(!hl_probe_readable(8, 8) && !hl_probe_readable(UINTPTR_MAX - 3, 8));
}
END_TEST

/* One is plain, one has two versions, and one is chosen by a resolver. */
static const char *const names[] = { "gnu_get_libc_version", "quick_exit", "rawmemchr", "no_such_symbol" };

START_TEST(symbols_are_those_of_dlsym)
{
	ck_assert_ptr_eq(hl_symbol_next(names[_i]).address, dlsym(RTLD_NEXT, names[_i]));
	dlerror();
}
END_TEST

/* What malloc(1 << 20) has in its header, and what malloc_usable_size says, under glibc 2.36 and 2.43. */
START_TEST(mapped_blocks_have_the_size_that_each_glibc_gives)
{
	static _Alignas(4096) size_t chunk[2];

	chunk[1] = 0x101002;
	ck_assert_uint_eq(hl_glibc_usable_size(chunk + 2), 0x100ff0);
	chunk[1] = 0x100ff2;
	ck_assert_uint_eq(hl_glibc_usable_size(chunk + 2), 0x100fe8);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, map_keeps_colliding_keys_as_it_grows, HL_MAP_PLAIN, HL_MAP_CACHE + 1);
	tcase_add_test(tests, array_keeps_its_items_as_it_grows);
	tcase_add_test(tests, withheld_memory_is_missing_from_that_child_alone);
	tcase_add_test(tests, ranges_follow_a_plain_array);
	tcase_add_test(tests, mapped_blocks_have_the_size_that_each_glibc_gives);
	tcase_add_test(tests, lock_excludes);
	tcase_add_test(tests, lock_gives_up_on_a_holder_that_never_returns);
	tcase_add_test(tests, probe_tells_readable_pages_and_keeps_errno);
	tcase_add_loop_test(tests, symbols_are_those_of_dlsym, 0, sizeof names / sizeof *names);
}
