#include "launcher/settings.h"
#include "launcher/arguments.h"
#include "launcher/message.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>

START_TEST(each_key_with_a_typo_leads_to_itself)
{
	const struct hl_option *option = &hl_options[_i];
	char *typo = hl_format("%s", option->key);

	typo[strlen(typo) - 2] = '#';
	ck_assert_str_eq(hl_setting_nearest(typo), option->key);
	free(typo);
}
END_TEST

START_TEST(very_long_key_has_a_nearest_one)
{
	char *key = hl_format("output:child-threshold%1000d", 0);

	ck_assert_str_eq(hl_setting_nearest(key), "output:child-threshold");
	free(key);
}
END_TEST

START_TEST(file_names_are_not_assignments)
{
	ck_assert(hl_is_assignment("stack:enabled=false"));
	ck_assert(hl_is_assignment("max-stack:some_Key="));
	ck_assert(!hl_is_assignment("./stack:enabled=false"));
	ck_assert(!hl_is_assignment("run:12:30.csv"));
	ck_assert(!hl_is_assignment("size=10.csv"));
	ck_assert(!hl_is_assignment(""));
}
END_TEST

START_TEST(setting_replaces_both_of_its_variables)
{
	setenv("HEAPLINE_OUTPUT_NAME", "old.csv", 1);
	hl_settings_assign(" ; Output:Name = a=b.csv ;;");
	ck_assert_str_eq(hl_setting_text(HL_OPT_OUTPUT_NAME), "a=b.csv");
	hl_setting_set(HL_OPT_OUTPUT_NAME, NULL);
	ck_assert_ptr_null(hl_setting_text(HL_OPT_OUTPUT_NAME));
}
END_TEST

START_TEST(command_is_the_end_of_argv)
{
	char *argv[] = { "heapline", "--summary-only", "-o", "! !!#:+!", "--", "-q", "!", "--", NULL };
	struct hl_request request = hl_arguments_read(8, argv);

	ck_assert(request.summary_only);
	ck_assert_ptr_eq(request.command, argv + 5);
	ck_assert_str_eq(hl_setting_text(HL_OPT_OUTPUT_NAME), "! !!#:+!");
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, each_key_with_a_typo_leads_to_itself, 0, HL_OPTION_COUNT);
	tcase_add_test(tests, very_long_key_has_a_nearest_one);
	tcase_add_test(tests, file_names_are_not_assignments);
	tcase_add_test(tests, setting_replaces_both_of_its_variables);
	tcase_add_test(tests, command_is_the_end_of_argv);
}
