#include "common/sys/system_memory.h"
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
	ck_assert_uint_eq(hl_system_memory_limit(root), limit);
	ck_assert_int_eq(hl_system_memory_in_use(root), in_use);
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

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, make_machine, remove_machine);
	tcase_add_test(tests, without_a_lower_limit_the_machine_counts);
	tcase_add_test(tests, the_tightest_cgroup_v2_counts);
	tcase_add_test(tests, a_container_sees_its_cgroup_v1_at_the_mount);
}
