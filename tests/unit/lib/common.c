#include "common/format/profile.h"
#include "common/format/python.h"
#include "common/options/lists.h"
#include "common/options/options.h"
#include "common/options/units.h"
#include "common/run/files.h"
#include "common/run/run_env.h"
#include "common/sys/sys.h"
#include "tests/unit/suite.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char buffer[HL_RUN_MAX_TEXT];

START_TEST(text_formats_numbers_and_marks_a_cut)
{
	char small[4];
	struct hl_strbuf text = HL_TEXT(buffer), cut = HL_TEXT(small);

	hl_strbuf_format(&text, "%d %ld %lu %08x %03lu %c%%%s", -1, INT64_MIN, UINT64_MAX, 0xabcU, 7UL, 'x',
	                 "y");
	ck_assert_str_eq(buffer, "-1 -9223372036854775808 18446744073709551615 00000abc 007 x%y");
	hl_strbuf_add(&cut, "abcd");
	ck_assert(cut.cut && !text.cut);
	ck_assert_str_eq(small, "abc");
}
END_TEST

START_TEST(shell_words_stay_text)
{
	struct hl_strbuf text = HL_TEXT(buffer);

	hl_strbuf_add_shell_word(&text, "a b'$(c)\033");
	ck_assert_str_eq(buffer, "'a b'\\''$(c)'$'\\x1b'''");
}
END_TEST

static const struct {
	uint64_t bytes;
	const char *text;
} sizes[] = { { 0, "0 B" },           { 1023, "1023 B" },        { 1024, "1.0 KiB" }, { 483533, "472.2 KiB" },
	      { 1048575, "1.0 MiB" }, { UINT64_MAX, "16.0 EiB" } };

START_TEST(sizes_are_rounded)
{
	struct hl_strbuf text = HL_TEXT(buffer);

	hl_strbuf_add_size(&text, sizes[_i].bytes);
	ck_assert_str_eq(buffer, sizes[_i].text);
}
END_TEST

START_TEST(sizes_and_counts_are_parsed)
{
	static const char *const bad[] = { "", "-1", "1.5", "K", "1X", "5iB", "1KK", "99999999999T", "1e3" };
	uint64_t value;

	ck_assert(hl_parse_size("1.5G", &value) && value == 1610612736);
	ck_assert(hl_parse_size("64MiB", &value) && value == 67108864);
	ck_assert(hl_parse_size("2.K", &value) && value == 2048);
	ck_assert(hl_parse_size("2 kb", &value) && value == 2048);
	ck_assert(hl_parse_count("1.5M", &value) && value == 1500000);
	for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
		ck_assert_msg(!hl_parse_size(bad[i], &value), "took %s", bad[i]);
}
END_TEST

START_TEST(each_option_has_a_good_default_and_the_variable_of_its_key)
{
	const struct hl_option *option = &hl_options[_i];
	uint64_t value;

	ck_assert(hl_option_parse(option, option->fallback, &value));
	struct hl_strbuf key = HL_TEXT(buffer);
	hl_strbuf_add(&key, option->variable + strlen("HEAPLINE_"));
	buffer[strcspn(option->key, ":")] = ':';
	ck_assert_ptr_eq(hl_option_find(buffer), option);
}
END_TEST

START_TEST(names_are_expanded)
{
	struct hl_name_values values = { "../a%p", "node", 42, 3,
		                         &(struct hl_slurm_ids){ "9", "7", "2", "" } };
	struct hl_strbuf text = HL_TEXT(buffer);

	hl_name_expand(&text, "%e %h %p %r %1-%2.%3 %j %A %a %s %x 100%", &values);
	ck_assert_str_eq(buffer, "_._a_p node 42 3 _._a_p-3.csv 9 7 2 batch %x 100%");
}
END_TEST

START_TEST(a_name_gives_back_its_tag)
{
	struct hl_strbuf text = HL_TEXT(buffer);
	uint32_t tag;

	hl_name_add_process(&text, "a.out", 42, 2, 0xbeef);
	ck_assert_str_eq(buffer, "/a.out.42-2.0000beef.csv");
	ck_assert(hl_name_tag(buffer, &tag) && tag == 0xbeef);
	ck_assert(!hl_name_tag("saved.csv", &tag) && !hl_name_tag("a.0000beeg.csv", &tag));
}
END_TEST

START_TEST(a_run_survives_the_environment)
{
	static struct hl_run_env run = { .id = UINT64_MAX,
		                         .flags = 5,
		                         .folder = "/a:1 b",
		                         .name = "/c:d/run.csv",
		                         .cache = { 2, "/e/.cache" } },
				 copy;
	struct hl_strbuf text = HL_TEXT(buffer);

	run.pattern_hash = hl_hash_string(0, "run.csv");
	hl_run_env_export(&run, &text);
	ck_assert(hl_run_env_import(&copy, buffer, "run.csv"));
	ck_assert_mem_eq(&copy, &run, sizeof run);
	ck_assert(!hl_run_env_import(&copy, buffer, "other.csv"));
	ck_assert(!hl_run_env_import(&copy, "1:2:junk", "run.csv"));
}
END_TEST

START_TEST(each_size_bucket_ends_where_the_next_begins)
{
	ck_assert_uint_eq(hl_size_bucket_limit(hl_size_bucket(4097)), 4352);
	for (uint32_t bucket = 0; bucket + 1 < HL_SIZE_BUCKETS; bucket++) {
		ck_assert_uint_eq(hl_size_bucket(hl_size_bucket_limit(bucket)), bucket);
		ck_assert_uint_eq(hl_size_bucket(hl_size_bucket_limit(bucket) + 1), bucket + 1);
	}
	ck_assert_uint_eq(hl_size_bucket(UINT64_MAX), HL_SIZE_BUCKETS - 1);
}
END_TEST

static const struct {
	const char *function, *file;
	enum hl_origin origin;
} origins[] = {
	{ "f", "/home/a/python3.12/job.py", HL_ORIGIN_OWN },
	{ "f", "/src/lib/python3/job.py", HL_ORIGIN_OWN },
	{ "f", "/usr/bin/tool", HL_ORIGIN_OWN },
	{ "<module>", "/src/bin/job.py", HL_ORIGIN_OWN },
	{ "<module>", "", HL_ORIGIN_OWN },
	{ "<module>", "/env/bin/tool", HL_ORIGIN_LAUNCHER },
	{ "f", "/env/lib/python3.12/site-packages/a/b.py", HL_ORIGIN_PACKAGE },
	{ "f", "/usr/lib/python3/dist-packages/a.py", HL_ORIGIN_PACKAGE },
	{ "f", "/usr/lib64/python3.9/json/decoder.py", HL_ORIGIN_STANDARD },
	{ "f", "/opt/lib/python312.zip/os.py", HL_ORIGIN_STANDARD },
	{ "f", "/opt/lib/python314t.zip/os.py", HL_ORIGIN_STANDARD },
	{ "f", "/usr/lib/python3.14t/os.py", HL_ORIGIN_STANDARD },
	{ "f", "<frozen os>", HL_ORIGIN_STANDARD },
	{ "__init__", "<string>", HL_ORIGIN_STANDARD },
	{ "__init__", "<stdin>", HL_ORIGIN_STRING },
	{ "<module>", "<string>", HL_ORIGIN_STRING },
};

START_TEST(a_python_function_has_the_origin_of_its_file)
{
	ck_assert_int_eq(hl_python_origin(origins[_i].function, origins[_i].file), origins[_i].origin);
}
END_TEST

START_TEST(times_and_shares_are_parsed)
{
	static const char *const bad[] = { "-1", "1,5", "1e3", "5 x", ".", "99999999999", ".%" };
	uint64_t value;

	ck_assert(hl_parse_seconds("2", &value) && value == 2000000000);
	ck_assert(hl_parse_seconds(".05s", &value) && value == 50000000);
	ck_assert(hl_parse_seconds("1.5 ms", &value) && value == 1500000);
	ck_assert(hl_parse_seconds("2m", &value) && value == 120000000000);
	ck_assert(hl_parse_seconds("5.MS", &value) && value == 5000000);
	ck_assert(hl_parse_seconds("0.2500000000000000000001", &value) && value == 250000000);
	ck_assert(hl_parse_percent("12.5%", &value) && value == HL_HUNDRED_PERCENT / 8);
	ck_assert(hl_parse_percent(".5 %", &value) && value == HL_ONE_PERCENT / 2);
	ck_assert(hl_parse_percent("300.%", &value) && value == 300 * HL_ONE_PERCENT);
	ck_assert(!hl_option_parse(&hl_options[HL_OPT_NAMES_KEEP], "101%", &value));
	ck_assert(!hl_option_parse(&hl_options[HL_OPT_DUMP_AFTER_SECONDS], "0.0000000001", &value));
	for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
		ck_assert_msg(!hl_parse_seconds(bad[i], &value) && !hl_parse_percent(bad[i], &value),
		              "took %s", bad[i]);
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

static int write_text(const char *path, const char *content)
{
	static struct hl_draft draft;
	struct hl_strbuf text = HL_TEXT(buffer);

	hl_strbuf_add(&text, content);
	return hl_file_write(&draft, path, &text, HL_REPLACE);
}

START_TEST(a_draft_replaces_a_file_but_no_folder)
{
	char folder[] = "/tmp/heapline-files-XXXXXX", content[16];

	ck_assert(mkdtemp(folder) && chdir(folder) == 0 && mkdir("folder", 0700) == 0);
	ck_assert_int_eq(write_text("file", "the first"), 0);
	ck_assert_int_eq(write_text("file", "second"), 0);
	ck_assert_int_eq(write_text("folder", "third"), -EISDIR);
	hl_sys_read_file("file", content, sizeof content);
	ck_assert_str_eq(content, "second");
	/* The last fails if a draft is left. */
	ck_assert(unlink("file") == 0 && rmdir("folder") == 0 && rmdir(folder) == 0);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_draft_replaces_a_file_but_no_folder);
	tcase_add_test(tests, text_formats_numbers_and_marks_a_cut);
	tcase_add_test(tests, shell_words_stay_text);
	tcase_add_loop_test(tests, sizes_are_rounded, 0, sizeof sizes / sizeof *sizes);
	tcase_add_test(tests, sizes_and_counts_are_parsed);
	tcase_add_loop_test(tests, each_option_has_a_good_default_and_the_variable_of_its_key, 0,
	                    HL_OPTION_COUNT);
	tcase_add_loop_test(tests, a_python_function_has_the_origin_of_its_file, 0,
	                    sizeof origins / sizeof *origins);
	tcase_add_test(tests, times_and_shares_are_parsed);
	tcase_add_test(tests, signals_become_a_mask);
	tcase_add_test(tests, empty_is_off_where_there_is_an_off);
	tcase_add_test(tests, names_are_expanded);
	tcase_add_test(tests, a_name_gives_back_its_tag);
	tcase_add_test(tests, a_run_survives_the_environment);
	tcase_add_test(tests, each_size_bucket_ends_where_the_next_begins);
}
