#include "launcher/library.h"
#include "common/run/names.h"
#include "launcher/preload.h"
#include "tests/unit/suite.h"

#include <stdlib.h>

static const struct {
	const char *from, *to, *way;
} ways[] = {
	{ "/usr/bin", "/usr/lib", "../lib/" },
	{ "/usr/bin", "/usr/lib/x86_64-linux-gnu", "../lib/x86_64-linux-gnu/" },
	{ "/opt/a//bin/", "/opt/ab/lib64", "../../ab/lib64/" },
	{ "/opt/tools", "/opt/tools", "" },
	{ "/opt/tools/bin", "/opt/tools", "../" },
	{ "/", "/lib", "lib/" },
};

START_TEST(way_from_bindir_to_libdir)
{
	char way[PATH_MAX];
	struct hl_strbuf text = HL_TEXT(way);

	hl_add_relative_path(&text, ways[_i].from, ways[_i].to);
	ck_assert_str_eq(way, ways[_i].way);
}
END_TEST

START_TEST(other_copies_of_the_library_give_way)
{
	setenv("LD_PRELOAD", " a.so::/old/libheapline.so libheapline.so mylibheapline.so", 1);
	hl_preload_set("/new/libheapline.so");
	ck_assert_str_eq(getenv("LD_PRELOAD"), "/new/libheapline.so:a.so:mylibheapline.so");
	hl_preload_set(NULL);
	ck_assert_str_eq(getenv("LD_PRELOAD"), "a.so:mylibheapline.so");
}
END_TEST

START_TEST(empty_list_is_no_variable)
{
	setenv("LD_PRELOAD", "libheapline.so", 1);
	hl_preload_set(NULL);
	ck_assert_ptr_null(getenv("LD_PRELOAD"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, way_from_bindir_to_libdir, 0, sizeof ways / sizeof *ways);
	tcase_add_test(tests, other_copies_of_the_library_give_way);
	tcase_add_test(tests, empty_list_is_no_variable);
}
