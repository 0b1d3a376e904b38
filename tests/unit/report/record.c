/* Records as heapline writes them, and as editors and spreadsheets save them. */
#include "report/formats/record/record.h"
#include "tests/unit/suite.h"

#include <string.h>

#define VALUES "3,node-7,7301,41,12.412,950,948,1310720,0.208,4104,4325376,-1,1"
#define HEADING "# heapline 2\n" HL_RECORD_COLUMNS "\n"
#define COLUMNS_WITH(s) \
	"rank" s "host" s "pid" s "job" s "elapsed_s" s "allocs" s "frees" s "peak_heap_bytes" s \
	"peak_heap_time_s" s "live_heap_at_exit_bytes" s "vmhwm_bytes" s "vmrss_at_exit_bytes"

static struct hl_error error;

static int parse(const char *text, size_t size, struct hl_record *record)
{
	char *content = hl_format("%.*s", (int)size, text);
	int result = hl_record_parse(content, size, "run.csv", record, &error);

	free(content);
	return result;
}

static const char *const equal_forms[] = {
	HEADING VALUES "\n",
	HEADING VALUES,
	"# heapline 1\n" COLUMNS_WITH(
		",") "\n3,node-7,7301,41,12.412,950,948,1310720,0.208,4104,4325376,-1\n",
	"\xef\xbb\xbf# heapline 2\r\n" HL_RECORD_COLUMNS "\r\n" VALUES "\r\n",
	"# heapline 2\r" HL_RECORD_COLUMNS "\r" VALUES "\r",
	"\n# heapline 2,,,\n,,,\n" HL_RECORD_COLUMNS ",\n\n" VALUES ",\n,,,\n\n",
	"\"# heapline 2\"\n\"" COLUMNS_WITH("\",\"") "\",\"complete\"\n"
						     "\"3\",\"node-7\",7301,41,\"12,412\",950,948,1310720,"
						     "\"0,208\",4104,4325376,-1,TRUE\n",
	"sep=;\n# heapline 2;;\n" COLUMNS_WITH(
		";") ";complete\n"
		     "3;node-7;7301;41;12,412;950,00;948;1310720;,208;4104;4325376;-1;1\n",
	"# heapline 2\n" COLUMNS_WITH(
		"\t") "\tcomplete\n"
		      "3\tnode-7\t7301\t41\t12.412\t950\t948\t1310720\t0.208\t4104\t4325376\t-1\t1\n",
	"# heapline 2 \n Complete , note , " COLUMNS_WITH(
		" , ") "\n"
		       " 1 , \"a, \"\"b\"\"\" , 3 , node-7 , 7301 , 41 , 1.2412E+01 , 950 , 948 , 1310720 , "
		       "0.208 , 4104 , 4325376 , -1 \n",
};

START_TEST(every_form_gives_the_same_record)
{
	struct hl_record record;
	char written[HL_RECORD_MAX_SIZE];
	struct hl_strbuf text = HL_TEXT(written);

	ck_assert(hl_record_recognise(equal_forms[_i], strlen(equal_forms[_i])));
	ck_assert_msg(parse(equal_forms[_i], strlen(equal_forms[_i]), &record) == 0, "%s", error.message);
	hl_record_format(&text, &record);
	ck_assert_str_eq(written, HEADING VALUES "\n");
}
END_TEST

static const char *const faults[][2] = {
	{ "# heapline 3\n", "version 3" },
	{ "# heapline 2.5\n", "no valid version" },
	{ "# heapline 2\n" COLUMNS_WITH(",") "\n1,h,1,,1,1,1,1,1,1,1,1\n", "no column complete" },
	{ "# heapline 2\n" HL_RECORD_COLUMNS ",pid\n" VALUES ",1\n", "more than one column pid" },
	{ HEADING VALUES "\n" VALUES "\n", "more than the three lines" },
	{ HEADING "3,h,1,,12,412,950,948,1310720,0,208,4104,4325376,1,1\n", "more values than column names" },
	{ HEADING "3,h,1,,1.0,950,948,1.31E+06,0.2,1,1,1,1\n", "peak_heap_bytes is \"1.31E+06\"" },
	{ HEADING "3,h,1,,1.0,950.000,948,1,0.2,1,1,1,1\n", "allocs is \"950.000\"" },
	{ HEADING "3,h,1,,1.0,-950,948,1,0.2,1,1,1,1\n", "allocs is \"-950\"" },
	{ HEADING "3,h,1,,1.0,9223372036854775808,948,1,0.2,1,1,1,1\n", "allocs is" },
	{ HEADING "3,h,1,,1.234.567,950,948,1,0.2,1,1,1,1\n", "elapsed_s is" },
	{ HEADING "3,h,1,,1.0,950,948,1,0.2,1,1,1,2\n", "must be 0 or 1" },
};

START_TEST(a_fault_is_named)
{
	struct hl_record record;

	ck_assert_int_lt(parse(faults[_i][0], strlen(faults[_i][0]), &record), 0);
	ck_assert_msg(strstr(error.message, faults[_i][1]), "%s", error.message);
}
END_TEST

START_TEST(a_record_cut_anywhere_is_refused)
{
	struct hl_record record;

	for (size_t size = 0; size < strlen(HEADING VALUES); size++)
		ck_assert_int_lt(parse(HEADING VALUES, size, &record), 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(tests, every_form_gives_the_same_record, 0, HL_COUNT_OF(equal_forms));
	tcase_add_loop_test(tests, a_fault_is_named, 0, HL_COUNT_OF(faults));
	tcase_add_test(tests, a_record_cut_anywhere_is_refused);
}
