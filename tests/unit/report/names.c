/* Names and text: demangling, shortening, escaping, what counts as runtime, and the searches for names. */
#include "report/analyse/blame/runtime.h"
#include "report/model/hidden.h"
#include "report/symbols/advice.h"
#include "report/symbols/demangle.h"
#include "report/symbols/elf/ranges.h"
#include "report/symbols/elf/signature.h"
#include "report/symbols/search.h"
#include "report/util/escape.h"
#include "report/util/memory.h"
#include "report/util/path.h"
#include "tests/unit/suite.h"

#include <string.h>

static void assert_and_free(char *actual, const char *expected)
{
	ck_assert_pstr_eq(actual, expected);
	free(actual);
}

START_TEST(cxx_and_rust_are_demangled)
{
	assert_and_free(hl_demangle("_ZN4shop4loadEPKci"), "shop::load(char const*, int)");
	assert_and_free(hl_demangle("_ZN5names5store4fill17h0123456789abcdefE"), "names::store::fill");
	assert_and_free(hl_demangle("_RNvNtCs1234_5names5store4fill"), "names::store::fill");
	assert_and_free(hl_demangle("main"), NULL);
	assert_and_free(hl_demangle("i"), NULL);
}
END_TEST

START_TEST(a_long_name_is_demangled)
{
	char name[3001] = { 0 };

	memset(name, 'x', sizeof name - 1);
	char *symbol = hl_format("_Z3000%sv", name), *expected = hl_format("%s()", name);
	assert_and_free(hl_demangle(symbol), expected);
	free(symbol);
	free(expected);
}
END_TEST

START_TEST(versions_and_clone_suffixes_go)
{
	assert_and_free(hl_symbol_base("fopen@@GLIBC_2.2.5"), "fopen");
	assert_and_free(hl_symbol_base("load.constprop.0.isra.0"), "load");
	assert_and_free(hl_symbol_base("_Z4loadv.cold"), "_Z4loadv");
	assert_and_free(hl_symbol_base("load.cold.1"), "load");
	assert_and_free(hl_symbol_base("load.localalias"), "load");
	assert_and_free(hl_symbol_base("load.cold_pages"), "load.cold_pages");
	assert_and_free(hl_symbol_base("solver._omp_fn.0"), "solver._omp_fn.0");
	assert_and_free(hl_symbol_base("_ZN9app..cold4loadE"), "_ZN9app..cold4loadE");
	assert_and_free(hl_symbol_base("_Z7sessionPZ7sessioniE17_Z7sessioni.Frame.actor"), "_Z7sessioni");
	assert_and_free(hl_symbol_base("_Z7sessioni.resume"), "_Z7sessioni");
	assert_and_free(hl_symbol_base("session.resume"), "session.resume");
}
END_TEST

static const char *const short_names[][2] = {
	{ "main", "main" },
	{ "void std::vector<int, std::allocator<int> >::_M_insert<int const&>(int const&)",
	  "std::vector<>::_M_insert<>" },
	{ "std::map<int, int> const& shop::all<(1>2)>() const &", "shop::all<>" },
	{ "shop::(anonymous namespace)::name[abi:cxx11](void (*)(int))", "shop::name" },
	{ "Shop::run(int) const::{lambda(int, long)#1}::operator()(int, long) const",
	  "Shop::run::{lambda#1}::operator()" },
	{ "std::ostream& operator<< <char>(std::ostream&, A<char>)", "operator<<<>" },
	{ "A::operator->() const", "A::operator->" },
	{ "A::operator new[](unsigned long)", "A::operator new[]" },
	{ "A::operator unsigned long() const", "A::operator unsigned long" },
	{ "cooperator<int>(int)", "cooperator<>" },
	{ "decltype (f({parm#1})) call<int>(int)", "call<>" },
	{ "<app::Tree as core::clone::Clone>::clone", "<app::Tree as core::clone::Clone>::clone" },
	{ "<app::Tree<u8> as From<fn() -> u8>>::from::<u8>", "<app::Tree<> as From<>>::from::<>" },
	{ "{closure#0}<u32> in app::load", "{closure#0}<> in app::load" },
	{ "session(session(int)::_Z7sessioni.Frame*) [clone .actor]", "session" },
	{ "unbalanced<(", "unbalanced<(" },
};

START_TEST(a_short_name_keeps_scope_and_function)
{
	assert_and_free(hl_short_name(short_names[_i][0]), short_names[_i][1]);
}
END_TEST

/* The closure, the file and the name of its caller, and the name that it gets. */
static const char *const closures[][4] = {
	{ "{closure#0}", "map.rs", "fold<app::load::{closure_env#0}, core::iter::call::{closure_env#0}<u8>>",
	  "app::load::{closure#0}" },
	{ "{async_fn#0}<u8>", "pin.rs", "poll<&mut app::{impl#1}::serve::{async_fn_env#0}<u8>>",
	  "app::{impl#1}::serve::{async_fn#0}<u8>" },
	{ "{closure#1}", "app.rs", "load", "load::{closure#1}" },
	{ "{closure#0}", "app.rs", "zip<app::load::{closure_env#0}, app::save::{closure_env#0}>",
	  "{closure#0} in zip<>" },
	{ "{closure#0}<app::load::{closure_env#0}>", "app.rs", "apply<app::load::{closure_env#0}>",
	  "apply<>::{closure#0}<app::load::{closure_env#0}>" },
	{ "app::load::{{closure}}", "map.rs", "fold", "app::load::{{closure}}" },
};

START_TEST(a_bare_closure_is_named_after_a_function)
{
	struct hl_strings strings = { 0 };
	struct hl_source_line frame = { .function = closures[_i][0], .file = hl_intern(&strings, "app.rs") };
	struct hl_source_line caller = { .function = closures[_i][2],
		                         .file = hl_intern(&strings, closures[_i][1]) };

	hl_name_closure(&strings, &frame, &caller, caller.function);
	ck_assert_str_eq(frame.function, closures[_i][3]);
	hl_strings_free(&strings);
}
END_TEST

START_TEST(only_global_operators_new_count)
{
	ck_assert(hl_is_operator_new("operator new(unsigned long)"));
	ck_assert(
		hl_is_operator_new("operator new[](unsigned long, std::align_val_t, std::nothrow_t const&)"));
	ck_assert(hl_is_operator_new("operator new []"));
	ck_assert(!hl_is_operator_new("Foo::operator new(unsigned long)"));
	ck_assert(!hl_is_operator_new("operator newton()"));
}
END_TEST

START_TEST(bad_bytes_become_text)
{
	assert_and_free(hl_escape_invalid("\n\xc3\xa9\xf0\x9f\x98\x80"), "\n\xc3\xa9\xf0\x9f\x98\x80");
	assert_and_free(hl_escape_invalid("\xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"),
	                "\\xc0\\x80 \\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80 \\xe2\\x82");
	assert_and_free(hl_escape_unprintable("\x1b[\x7f\xc2\x9b", 99), "\\x1b[\\x7f\\xc2\\x9b");
	assert_and_free(hl_escape_unprintable("\xc3\xa9\xc3\xa9\xc3\xa9", 2), "\xc3\xa9\xc3\xa9...");
}
END_TEST

START_TEST(the_innermost_range_is_found)
{
	static const uint64_t expected[][2] = { { 9, 0 },  { 10, 1 }, { 20, 4 }, { 24, 4 }, { 25, 2 },
		                                { 55, 2 }, { 60, 1 }, { 99, 1 }, { 100, 0 } };
	struct hl_code_ranges ranges = { 0 };

	hl_code_ranges_add(&ranges, 20, 25, 4);
	hl_code_ranges_add(&ranges, 10, 50, 1);
	hl_code_ranges_add(&ranges, 50, 100, 1);
	hl_code_ranges_add(&ranges, 20, 60, 2);
	hl_code_ranges_add(&ranges, 20, 25, 3);
	hl_code_ranges_add(&ranges, 24, 24, 5);
	hl_code_ranges_finish(&ranges);
	for (size_t i = 0; i < HL_COUNT_OF(expected); i++)
		ck_assert_uint_eq(hl_code_ranges_find(&ranges, expected[i][0]), expected[i][1]);
	free(ranges.items);
}
END_TEST

static const char *const runtime_functions[] = {
	"xmalloc",
	"xmallocz",
	"xreallocarray",
	"safe_malloc",
	"my_realloc",
	"foo_strdup",
	"g_malloc0_n",
	"g_try_malloc",
	"malloc_or_die",
	"SafeMalloc",
	"CRYPTO_malloc",
	"mem_alloc",
	"ckrealloc",
	"util::xcalloc(unsigned long, unsigned long)",
	"Allocator<int>::allocate(unsigned long)",
	"app::Arena::do_allocate(unsigned long, unsigned long)",
	"Order::operator new[](unsigned long)",
	"int* std::__copy<int>(int*)",
	"std::hash<std::string>::operator()(std::string) const",
	"core::ptr::drop_in_place::<(u8, app::Tree)>",
	"alloc::raw_vec::RawVec<T,A>::grow_one",
	"<alloc::string::String as core::fmt::Write>::write_str",
	"<&T as core::fmt::Display>::fmt",
	"<&mut W as core::fmt::Write>::write_str",
	"<[u8]>::to_vec",
	"<app::Item as alloc::string::ToString>::to_string",
	"<app::Counting as core::alloc::global::GlobalAlloc>::alloc",
	"_gfortran_st_open",
	"GOMP_parallel",
};

static const char *const users_functions[] = {
	"main",
	"test_malloc",
	"leak_strdup",
	"malloc_report",
	"g_malloc_users",
	"load_config_malloc",
	"node_alloc",
	"allocate",
	"allocate_array",
	"dedup",
	"xmalloc()",
	"core::load(int)",
	"alloc::Table::grow() const",
	"std::hash<Key>::operator()(Key const&) const",
	"std::vector<int> shop::all<int>()",
	"stdx::copy(char*)",
	"SeatAllocator::allocate(Passenger const&)",
	"Hotel::allocate(unsigned long)",
	"Physics::operator newton()",
	"<app::Tree as core::clone::Clone>::clone",
	"<&app::Tree as core::fmt::Display>::fmt",
	"<alloc::vec::Vec<T> as app::Store>::fill",
	"<u8 as app::Store>::fill",
	"app::core::load",
};

START_TEST(a_runtime_or_wrapper_is_known_by_name)
{
	ck_assert_msg(hl_frame_is_runtime(&(struct hl_frame){ .function = runtime_functions[_i] }), "%s",
	              runtime_functions[_i]);
}
END_TEST

START_TEST(a_similar_name_is_the_users)
{
	ck_assert_msg(!hl_frame_is_runtime(&(struct hl_frame){ .function = users_functions[_i] }), "%s",
	              users_functions[_i]);
}
END_TEST

static const struct {
	struct hl_frame frame;
	bool runtime;
} places[] = {
	{ { .module = "/lib/libc.so.6" }, true },
	{ { .module = "/lib64/ld-linux-x86-64.so.2" }, true },
	{ { .module = "/lib/libc++abi.so.1" }, true },
	{ { .module = "/opt/libstd-0123456789abcdef.so" }, true },
	{ { .module = "/lib/libsqlite3.so.0" }, true },
	{ { .module = "/opt/ld-foo.so" }, false },
	{ { .module = "/lib/libc++utilities.so.5" }, false },
	{ { .module = "/opt/libstd-extras.so" }, false },
	{ { .module = "/opt/libpthreadpool.so" }, false },
	{ { .file = "/usr/include/boost/any.hpp" }, true },
	{ { .file = "/opt/arm/usr/include/stdlib.h" }, true },
	{ { .file = "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/zlib.h" }, true },
	{ { .file = "/opt/gcc/include/c++/13/vector" }, true },
	{ { .file = "/home/a/miniforge3/envs/b/include/fmt/core.h" }, true },
	{ { .file = "/opt/conda/include/zlib.h" }, true },
	{ { .file = "/usr/src/rustc-1.63.0/library/alloc/src/alloc.rs" }, true },
	{ { .file = "/src/app/include/c++/list.h" }, false },
	{ { .file = "/usr/include/../src/app/main.c" }, false },
	{ { .file = "/src/anaconda-game/include/snake.h" }, false },
	{ { .file = "/src/rl/envs/maze/include/maze.h" }, false },
	{ { .file = "/src/app/library/core/src/lib.rs" }, false },
	{ { .function = "void std::swap<Key>(Key&, Key&)", .file = "/src/key.h", .line = 9 }, false },
	{ { .function = "xmalloc", .file = "/src/util.c", .line = 9 }, true },
};

START_TEST(module_and_file_decide)
{
	ck_assert_int_eq(hl_frame_is_runtime(&places[_i].frame), places[_i].runtime);
}
END_TEST

START_TEST(a_distributions_library_needs_its_debug_package)
{
	unsetenv("DEBUGINFOD_URLS");
	assert_and_free(hl_defect_advice(&(struct hl_defect){ HL_DEFECT_NO_DEBUG_FILE, "1f.debug" },
	                                 "/usr/lib/libz.so.1", NULL),
	                "For names and lines in libz.so.1, install its -dbgsym or -debuginfo package, or set "
	                "DEBUGINFOD_URLS.");
	assert_and_free(
		hl_defect_advice(&(struct hl_defect){ HL_DEFECT_NO_LINES, NULL }, "/usr/local/bin/app", NULL),
		"app has no line numbers: compile it with -g.");
}
END_TEST

START_TEST(search_folders_must_be_folders)
{
	char *folders[] = { "/", "/dev/null" };
	struct hl_search search = { .sysroot = "/", .debug_dirs = { folders, 1, 2 } };
	struct hl_error error;

	ck_assert_int_eq(hl_search_check(&search, &error), 0);
	search.debug_dirs.count = 2;
	ck_assert_int_eq(hl_search_check(&search, &error), -ENOTDIR);
	ck_assert_str_eq(error.message, "cannot use --debug-dir /dev/null: Not a directory");
	search.sysroot = "";
	ck_assert_int_eq(hl_search_check(&search, &error), -ENOENT);
	ck_assert_ptr_nonnull(strstr(error.message, "--sysroot"));
}
END_TEST

START_TEST(a_tidy_path_leads_to_the_same_file)
{
	assert_and_free(hl_path_tidy(hl_copy("//usr/././/lib/./a.so")), "/usr/lib/a.so");
	assert_and_free(hl_path_tidy(hl_copy("././a/")), "./a/");
	assert_and_free(hl_path_tidy(hl_copy("/a./../.debug/.")), "/a./../.debug/.");
	assert_and_free(hl_path_tidy(hl_copy("")), "");
}
END_TEST

START_TEST(a_hidden_note_loses_its_folders_and_keeps_any_cause)
{
	struct hl_strings strings = { 0 };

	for (int code = 1; code <= EHWPOISON; code++) {
		char *note = hl_format("No names from /home/a b/app: %s. Try again.", strerror(code));
		assert_and_free(hl_format("No names from .../app: %s. Try again.", strerror(code)),
		                hl_hidden_strip_note(&strings, note));
		free(note);
	}
	hl_strings_free(&strings);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, cxx_and_rust_are_demangled);
	tcase_add_test(tests, a_long_name_is_demangled);
	tcase_add_test(tests, versions_and_clone_suffixes_go);
	tcase_add_loop_test(tests, a_bare_closure_is_named_after_a_function, 0, HL_COUNT_OF(closures));
	tcase_add_loop_test(tests, a_short_name_keeps_scope_and_function, 0, HL_COUNT_OF(short_names));
	tcase_add_test(tests, only_global_operators_new_count);
	tcase_add_test(tests, bad_bytes_become_text);
	tcase_add_test(tests, the_innermost_range_is_found);
	tcase_add_loop_test(tests, a_runtime_or_wrapper_is_known_by_name, 0, HL_COUNT_OF(runtime_functions));
	tcase_add_loop_test(tests, a_similar_name_is_the_users, 0, HL_COUNT_OF(users_functions));
	tcase_add_loop_test(tests, module_and_file_decide, 0, HL_COUNT_OF(places));
	tcase_add_test(tests, a_distributions_library_needs_its_debug_package);
	tcase_add_test(tests, search_folders_must_be_folders);
	tcase_add_test(tests, a_tidy_path_leads_to_the_same_file);
	tcase_add_test(tests, a_hidden_note_loses_its_folders_and_keeps_any_cause);
}
