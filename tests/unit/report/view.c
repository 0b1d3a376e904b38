/* Names across builds and on the screen, and views that lack costs or are differences. */
#include "report/analyse/diff/identity.h"
#include "report/analyse/leaks/built_in.h"
#include "report/analyse/view/open.h"
#include "report/write/exporters.h"
#include "report/write/labels.h"
#include "tests/unit/suite.h"

#include <string.h>

static const char *const one_function[][2] = {
	{ "main::{lambda(int)#1}::operator()(int) const", "main::{lambda}::operator()(int)" },
	{ "main::{lambda(int)#1}::operator()(int) const", "main::{lambda_2}::operator()(int)" },
	{ "_GLOBAL__sub_I_table", "_GLOBAL__sub_I_verbose" },
	{ "main::$_0::operator()() const", "main::{lambda()#12}::operator()() const" },
	{ "f()::'lambda0'(int)::operator()(int) const", "f()::'lambda'(int)::operator()(int) const" },
	{ "load(std::string const&) [clone .isra.0]",
	  "(anonymous namespace)::load(std::basic_string<char> const&)" },
	{ "load.constprop.3", "load.part.0.cold" },
	{ "solve._omp_fn.0", "solve._omp_fn.7" },
	{ "void run<main::{lambda()#2}>(main::{lambda()#2})", "run<main()::<lambda()> >(main::{lambda})" },
	{ "name[abi:v2]()", "name()" },
	{ "app::main::{{closure}}", "app::main::{closure#3}" },
};

static const char *const two_functions[][2] = {
	{ "step1", "step2" },
	{ "a::load()", "b::load()" },
	{ "f()::{lambda()#1}::operator()() const", "g()::{lambda()#1}::operator()() const" },
	{ "Key::operator<(Key)", "Key::operator<<(Key)" },
};

static bool are_one(const char *const names[2])
{
	char *a = hl_function_identity(names[0]), *b = hl_function_identity(names[1]);
	bool same = strcmp(a, b) == 0;

	free(a);
	free(b);
	return same;
}

START_TEST(a_function_keeps_its_identity)
{
	ck_assert_msg(are_one(one_function[_i]), "%s", one_function[_i][0]);
}
END_TEST

START_TEST(other_functions_have_other_identities)
{
	ck_assert(!are_one(two_functions[_i]));
}
END_TEST

static const char *const shortened[][2] = {
	{ "std::map<int, std::less<int> >::at(std::pair<int, int>&)", "std::map<>::at(std::pair<>&)" },
	{ "Out& operator<< <int>(Out&, Box<int>)", "Out& operator<< <>(Out&, Box<>)" },
	{ "Ptr<Key>::operator->()", "Ptr<>::operator->()" },
	{ "operator>(Box<Key>, int)", "operator>(Box<>, int)" },
	{ "f<(1<2)>()", "f<(1<2)>()" },
};

START_TEST(template_arguments_go_and_operators_stay)
{
	char *name = hl_without_template_arguments(shortened[_i][0]);

	ck_assert_str_eq(name, shortened[_i][1]);
	free(name);
}
END_TEST

START_TEST(a_narrow_label_keeps_its_own_name)
{
	struct hl_frame frame = { .function = "company::product::Store::load(int)",
		                  .file = "/a/db.cc",
		                  .line = 7 };
	struct hl_label label = hl_label_of(&frame, true);

	hl_label_fit(&label, 24);
	ck_assert_str_eq(label.name, "...Store::load");
	hl_label_fit(&label, 1);
	ck_assert_str_eq(label.name, "...load");
	ck_assert_str_eq(label.where, " (db.cc:7)");
	hl_label_free(&label);
}
END_TEST

START_TEST(a_constructors_tail_call_is_no_leftover)
{
	const struct hl_frame frames[] = { { .function = "_dlerror_run", .module = "/lib/libc.so.6" },
		                           { .function = "call_init", .module = "/lib/ld-linux-x86-64.so.2" },
		                           { .function = "strdup", .module = "/lib/libc.so.6" } };
	struct hl_stacks stacks;
	uint32_t node = 0;

	hl_stacks_init(&stacks);
	for (size_t i = 0; i < HL_COUNT_OF(frames); i++) {
		node = hl_stacks_add_node(&stacks, node, hl_stacks_add_frame(&stacks, &frames[i]));
		ck_assert(!hl_built_in_suppression(&stacks, node));
	}
	hl_stacks_free(&stacks);
}
END_TEST

/* Returns the heap of its view, for the test to change. */
static struct hl_site_table *open_sample(struct hl_report *report)
{
	struct hl_report_options options = {
		.rank = -1,
		.pid = -1,
		.text = { .sections = { true, true, true }, .merge_stacks = true, .rows = -1 },
		.flame_cost = HL_COST_HELD_BYTES,
	};
	struct hl_string_list inputs = { 0 };
	const char *source = getenv("HL_SOURCE_DIR");

	hl_string_list_add(&inputs, "%s/tests/data/profile-v1.hlprof", source ? source : ".");
	setenv("XDG_CACHE_HOME", "/dev/null", 1);
	unsetenv("DEBUGINFOD_URLS");
	unsetenv("COLUMNS");
	ck_assert_int_eq(hl_report_open(report, &inputs, &options), 0);
	hl_string_list_free(&inputs);
	return hl_view_heap(hl_view_open_main(report));
}

static bool writes(const struct hl_exporter *exporter, struct hl_report *report, const char *part)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	struct hl_error error;

	ck_assert_int_eq(hl_export_write(exporter, report, "-", out, &error), 0);
	fclose(out);
	bool found = strstr(text, part);
	free(text);
	return found;
}

START_TEST(unknown_costs_are_left_out)
{
	struct hl_report report;
	struct hl_error error;
	struct hl_site_table *heap = open_sample(&report);

	ck_assert(writes(&hl_text_exporter, &report, "Held at the peak") &&
	          writes(&hl_text_exporter, &report, " block"));
	heap->unknown = HL_COST_BIT(HL_COST_HELD_BYTES) | HL_COST_BIT(HL_COST_LIVE_BLOCKS);
	ck_assert(!writes(&hl_text_exporter, &report, "Held at the peak") &&
	          !writes(&hl_text_exporter, &report, " block"));
	ck_assert(writes(&hl_text_exporter, &report, "Most calls"));
	ck_assert(writes(&hl_json_exporter, &report, "\"peak_bytes\": null"));
	ck_assert_int_lt(hl_export_check(&hl_flamegraph_exporter, &report, "-", &error), 0);
	hl_report_close(&report);
}
END_TEST

/* Whether the JSON has a member with that key. */
static bool has_key(struct hl_report *report, const char *key)
{
	char *member = hl_format("\"%s\": ", key);
	bool found = writes(&hl_json_exporter, report, member);

	free(member);
	return found;
}

START_TEST(the_rows_of_costs_and_spaces_are_complete)
{
	struct hl_report report;

	open_sample(&report);
	for (int cost = 0; cost < HL_COST_COUNT; cost++) {
		const struct hl_cost_row *row = &hl_cost_rows[cost];
		ck_assert(row->key && has_key(&report, row->key));
		ck_assert(!row->word || (row->column && hl_view_title_of(hl_view_open_main(&report), cost)));
		ck_assert_uint_le(row->offset_in_cell + sizeof(uint64_t), sizeof(struct hl_cell));
	}
	for (int space = HL_SPACE_AFTER_HEAP; space < HL_SPACE_COUNT; space++) {
		const struct hl_space_row *row = &hl_space_rows[space];
		ck_assert(row->id && row->growth_key && row->noun && row->title && row->verb &&
		          row->section && row->suffix && row->calls_title && row->hint && row->lost);
		ck_assert(has_key(&report, row->sites_key) && has_key(&report, row->recorded_key));
	}
	hl_report_close(&report);
}
END_TEST

START_TEST(labels_outlast_reading_the_profile_again)
{
	struct hl_report report;

	open_sample(&report);
	const struct hl_view *view = hl_view_open_main(&report);
	char *title = hl_copy(view->labels.title);
	hl_profile_data_free(hl_report_take_profile(&report, hl_view_main_subject(&report)->new));
	ck_assert_str_eq(view->labels.title, title);
	ck_assert_str_eq(view->labels.command, title);
	free(title);
	hl_report_close(&report);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, a_function_keeps_its_identity, 0, HL_COUNT_OF(one_function));
	tcase_add_loop_test(tests, other_functions_have_other_identities, 0, HL_COUNT_OF(two_functions));
	tcase_add_loop_test(tests, template_arguments_go_and_operators_stay, 0, HL_COUNT_OF(shortened));
	tcase_add_test(tests, a_narrow_label_keeps_its_own_name);
	tcase_add_test(tests, a_constructors_tail_call_is_no_leftover);
	tcase_add_test(tests, unknown_costs_are_left_out);
	tcase_add_test(tests, the_rows_of_costs_and_spaces_are_complete);
	tcase_add_test(tests, labels_outlast_reading_the_profile_again);
}
