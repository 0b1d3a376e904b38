#include "common/lists.h"
#include "common/options.h"
#include "common/system_memory.h"
#include "common/units.h"
#include "tests/unit/suite.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[32];

static void put(const char *name, const char *content)
{
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%s/%s", root, name);
	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "w");
	ck_assert(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

static void make_machine(void)
{
	memcpy(root, "/tmp/heapline-test-XXXXXX", sizeof "/tmp/heapline-test-XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(root));
	put("proc/meminfo", "MemTotal:  1000 kB\nMemFree:  100 kB\nMemAvailable:  700 kB\n");
}

static void remove_machine(void)
{
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void assert_memory(uint64_t limit, int64_t in_use)
{
	ck_assert_uint_eq(hl_system_memory_limit_under(root), limit);
	ck_assert_int_eq(hl_system_memory_in_use_under(root), in_use);
}

START_TEST(without_a_lower_limit_the_machine_counts)
{
	assert_memory(1024000, 307200);
	put("proc/self/cgroup", "0::/\n");
	put("sys/fs/cgroup/memory.max", "2000000\n");
	assert_memory(1024000, 307200);
	put("proc/meminfo",
	    "MemTotal: 1000 kB\nMemFree: 100 kB\nActive(file): 20 kB\nInactive(file): 80 kB\n");
	assert_memory(1024000, 819200);
	put("proc/meminfo", "MemTotal: 1000 kB\n");
	assert_memory(1024000, -1);
}
END_TEST

START_TEST(the_tightest_cgroup_v2_counts)
{
	put("proc/self/cgroup", "0::/a/b:1/c\n");
	put("sys/fs/cgroup/a/memory.max", "9000\n");
	put("sys/fs/cgroup/a/b:1/memory.max", "5000\n");
	put("sys/fs/cgroup/a/b:1/memory.current", "4000\n");
	put("sys/fs/cgroup/a/b:1/memory.stat", "file 900\ninactive_file 500\nactive_file 200\n");
	put("sys/fs/cgroup/a/b:1/c/memory.max", "max\n");
	assert_memory(5000, 3300);
}
END_TEST

START_TEST(a_container_sees_its_cgroup_v1_at_the_mount)
{
	put("proc/self/cgroup", "5:cpu:/x\n4:blkio,memory:/docker/1\n0::/\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "8000\n");
	put("sys/fs/cgroup/memory/memory.usage_in_bytes", "7000\n");
	put("sys/fs/cgroup/memory/memory.stat",
	    "active_file 1\ntotal_inactive_file 10\ntotal_active_file 20\n");
	assert_memory(8000, 6970);
}
END_TEST

START_TEST(times_and_shares_are_parsed)
{
	static const char *const bad[] = { "-1", "1,5",          "1e3",         "5 x",
		                           ".",  "0.0000000001", "99999999999", "101%" };
	uint64_t value;

	ck_assert(hl_parse_seconds("2", &value) && value == 2000000000);
	ck_assert(hl_parse_seconds(".05s", &value) && value == 50000000);
	ck_assert(hl_parse_seconds("1.5 ms", &value) && value == 1500000);
	ck_assert(hl_parse_seconds("2m", &value) && value == 120000000000);
	ck_assert(hl_parse_share("12.5%", &value) && value == HL_WHOLE_SHARE / 8);
	for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
		ck_assert_msg(!hl_parse_seconds(bad[i], &value) && !hl_parse_share(bad[i], &value), "took %s",
		              bad[i]);
}
END_TEST

START_TEST(signals_become_a_mask)
{
	uint64_t mask;

	ck_assert(hl_parse_signals("hup,SIGINT 15,RTMAX", &mask) && mask == 0x8000000000004003);
	ck_assert(hl_parse_signals("0", &mask) && mask == 0);
	ck_assert(!hl_parse_signals("SIG", &mask) && !hl_parse_signals("RTMAX+1", &mask) &&
	          !hl_parse_signals("RTMIN+99", &mask));
}
END_TEST

START_TEST(empty_is_off_where_there_is_an_off)
{
	uint64_t value;

	ck_assert(hl_option_parse(&hl_options[HL_OPT_STACK_SAMPLING_CNT], "", &value) && value == 0);
	ck_assert(hl_option_parse(&hl_options[HL_OPT_DUMP_TIME_INTERVAL], "", &value) && value == 0);
	ck_assert(!hl_option_parse(&hl_options[HL_OPT_STACK_DEPTH], "", &value));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, make_machine, remove_machine);
	tcase_add_test(tests, without_a_lower_limit_the_machine_counts);
	tcase_add_test(tests, the_tightest_cgroup_v2_counts);
	tcase_add_test(tests, a_container_sees_its_cgroup_v1_at_the_mount);
	tcase_add_test(tests, times_and_shares_are_parsed);
	tcase_add_test(tests, signals_become_a_mask);
	tcase_add_test(tests, empty_is_off_where_there_is_an_off);
}
