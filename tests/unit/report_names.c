/* Names and text: demangling, shortening, escaping, and the search among address ranges. */
#include "report/symbols/demangle.h"
#include "report/symbols/ranges.h"
#include "report/util/escape.h"
#include "report/util/memory.h"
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
	assert_and_free(hl_symbol_base("solver._omp_fn.0"), "solver._omp_fn.0");
	assert_and_free(hl_symbol_base("_ZN9app..cold4loadE"), "_ZN9app..cold4loadE");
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
	{ "unbalanced<(", "unbalanced<(" },
};

START_TEST(a_short_name_keeps_scope_and_function)
{
	assert_and_free(hl_short_name(short_names[_i][0]), short_names[_i][1]);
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
	struct hl_ranges ranges = { 0 };

	hl_ranges_add(&ranges, 20, 25, 4);
	hl_ranges_add(&ranges, 10, 50, 1);
	hl_ranges_add(&ranges, 50, 100, 1);
	hl_ranges_add(&ranges, 20, 60, 2);
	hl_ranges_add(&ranges, 20, 25, 3);
	hl_ranges_add(&ranges, 24, 24, 5);
	hl_ranges_finish(&ranges);
	for (size_t i = 0; i < HL_COUNT_OF(expected); i++)
		ck_assert_uint_eq(hl_ranges_find(&ranges, expected[i][0]), expected[i][1]);
	free(ranges.items);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, cxx_and_rust_are_demangled);
	tcase_add_test(tests, a_long_name_is_demangled);
	tcase_add_test(tests, versions_and_clone_suffixes_go);
	tcase_add_loop_test(tests, a_short_name_keeps_scope_and_function, 0, HL_COUNT_OF(short_names));
	tcase_add_test(tests, only_global_operators_new_count);
	tcase_add_test(tests, bad_bytes_become_text);
	tcase_add_test(tests, the_innermost_range_is_found);
}
