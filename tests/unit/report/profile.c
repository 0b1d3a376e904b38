/* The rules for reading a profile, on one that is built by hand, and on damaged copies of it. */
#include "report/formats/hlprof/profile.h"
#include "report/analyse/view/report.h"
#include "report/formats/pack/name_book.h"
#include "report/formats/pack/part.h"
#include "report/write/exporters.h"
#include "tests/unit/suite.h"

#include <jansson.h>
#include <string.h>
#include <unistd.h>

enum { EPOCH = 7, HOST = 1, PROGRAM = 6, LIBRARY = 10, FIRST_CELL = 1, LATER_CELL = 100 };

/* Every chunk is a multiple of 64 bytes. Node entries have a field from the future. */
static struct image {
	struct hl_profile_header header;
	struct hl_chunk strings_chunk;
	char strings[64];
	struct hl_chunk unknown_chunk;
	struct hl_chunk modules_chunk;
	struct hl_module_entry modules[4];
	struct hl_chunk frames_chunk;
	struct hl_frame_entry frames[4];
	struct hl_chunk nodes_chunk;
	struct longer_node {
		struct hl_node_entry known;
		uint64_t future;
	} nodes[4];
	struct hl_chunk first_chunk;
	struct hl_cell first[2];
	struct hl_chunk later_chunk;
	struct hl_cell later[1];
	struct hl_chunk remotes_chunk;
	struct hl_cell remotes[1];
	struct hl_chunk timeline_chunk;
	struct hl_point timeline[1];
	struct hl_chunk sizes_chunk;
	uint64_t sizes[8];
} image;

#define CHUNK(kind, array, first, used) \
	((struct hl_chunk){ .type = (kind), \
	                    .entry_size = sizeof *(array), \
	                    .size = sizeof(struct hl_chunk) + sizeof(array), \
	                    .first_id = (first), \
	                    .count = (used) })

static struct hl_cell cell(uint32_t subject, int allocs, int live, int at_peak, uint32_t epoch)
{
	return (struct hl_cell){ .subject = subject,
		                 .allocs = (uint64_t)allocs,
		                 .live_blocks = (uint32_t)live,
		                 .live_bytes = (uint64_t)live * 100,
		                 .peak_blocks = (uint32_t)at_peak,
		                 .peak_bytes = (uint64_t)at_peak * 100,
		                 .epoch = epoch };
}

/* Blocks have 100 bytes. At the peak the cells held 4, 2 and 5 - 1 of them, and now 1, 2 and 5 - 3. */
static void build_image(void)
{
	image = (struct image){
		.header = { .version = HL_PROFILE_VERSION, .header_size = sizeof image.header, .used_size = sizeof image,
			.pid = 7, .rank = -1, .peak_bytes = 1000, .peak_epoch = (1ULL << 32) + EPOCH,
			.state = HL_STATE_EXITED, .host = HOST, .arguments = PROGRAM, .argument_count = 1, },
		.strings_chunk = CHUNK(HL_CHUNK_STRINGS, image.strings, 1, 64),
		.strings = "host\0app\0/nonexistent/lib.so",
		.unknown_chunk = { .type = 999, .size = sizeof(struct hl_chunk), .count = 5 },
		.modules_chunk = CHUNK(HL_CHUNK_MODULES, image.modules, 1, 1),
		.modules = { { .path = LIBRARY } },
		.frames_chunk = CHUNK(HL_CHUNK_FRAMES, image.frames, 1, 4),
		.frames = { { .kind = HL_FRAME_CUT }, { 0x11, 1, HL_FRAME_RETURN }, { 0x20, 0, HL_FRAME_INTERRUPTED },
			{ .module = 99, .kind = 77 } },
		.nodes_chunk = CHUNK(HL_CHUNK_NODES, image.nodes, 1, 4),
		.nodes = { { { 0, 1 }, 9 }, { { 1, 2 }, 9 }, { { 2, 3 }, 9 }, { { 2, 4 }, 9 } },
		.first_chunk = CHUNK(HL_CHUNK_CELLS, image.first, FIRST_CELL, 2),
		.first = { cell(2, 10, 1, 4, EPOCH), cell(3, 20, 2, 77, EPOCH - 1) },
		.later_chunk = CHUNK(HL_CHUNK_CELLS, image.later, LATER_CELL, 1),
		.later = { cell(4, 5, 5, 0, 0) },
		.remotes_chunk = CHUNK(HL_CHUNK_REMOTES, image.remotes, 1, 1),
		.remotes = { cell(LATER_CELL, 0, -3, -1, EPOCH) },
		.timeline_chunk = CHUNK(HL_CHUNK_TIMELINE, image.timeline, 1, 1),
		.sizes_chunk = CHUNK(HL_CHUNK_SIZES, image.sizes, 0, 8),
	};
	memcpy(image.header.magic, HL_PROFILE_MAGIC, HL_PROFILE_MAGIC_SIZE);
}

static char path[] = "/tmp/heapline-test-XXXXXX";
static int fd;
static struct hl_process process;
static struct hl_recording recording;
static struct hl_error error;

static void set_up(void)
{
	memcpy(path + sizeof path - sizeof "XXXXXX", "XXXXXX", sizeof "XXXXXX");
	fd = mkstemp(path);
	ck_assert_int_ge(fd, 0);
	build_image();
}

static void tear_down(void)
{
	hl_process_free(&process);
	hl_recording_free(&recording);
	close(fd);
	unlink(path);
}

static void save_image(void)
{
	ck_assert_int_eq(pwrite(fd, &image, sizeof image, 0), sizeof image);
}

static int read_image(void)
{
	save_image();
	return hl_profile_read(path, &process, &recording, &error);
}

static void assert_costs(enum hl_cost cost, int64_t first, int64_t second, int64_t third)
{
	ck_assert_uint_eq(recording.sites[HL_SPACE_HEAP].count, 3);
	ck_assert_int_eq(recording.sites[HL_SPACE_HEAP].items[0].costs.of[cost], first);
	ck_assert_int_eq(recording.sites[HL_SPACE_HEAP].items[1].costs.of[cost], second);
	ck_assert_int_eq(recording.sites[HL_SPACE_HEAP].items[2].costs.of[cost], third);
}

START_TEST(epochs_and_remote_parts_give_the_figures)
{
	ck_assert_int_eq(read_image(), 0);
	assert_costs(HL_COST_HELD_BYTES, 400, 200, 400);
	assert_costs(HL_COST_HELD_BLOCKS, 4, 2, 4);
	assert_costs(HL_COST_LIVE_BYTES, 100, 200, 200);
	ck_assert_uint_eq(process.record.allocs, 35);
	ck_assert_uint_eq(process.record.frees, 30);
	ck_assert_uint_eq(process.record.live_bytes, 500);
	ck_assert_str_eq(process.profile.command, "app");
	ck_assert_uint_eq(recording.nodes.items[3].frame, 4);
}
END_TEST

START_TEST(more_live_than_the_peak_is_the_peak)
{
	image.header.peak_bytes = 499;
	ck_assert_int_eq(read_image(), 0);
	ck_assert_uint_eq(process.record.peak_bytes, 500);
	assert_costs(HL_COST_HELD_BYTES, 100, 200, 200);
}
END_TEST

START_TEST(a_half_counted_call_is_not_negative)
{
	image.remotes[0] = cell(LATER_CELL, 0, -6, -1, EPOCH);
	ck_assert_int_eq(read_image(), 0);
	assert_costs(HL_COST_LIVE_BYTES, 100, 200, 0);
	assert_costs(HL_COST_LIVE_BLOCKS, 1, 2, 0);
	ck_assert_uint_eq(process.record.live_bytes, 300);
}
END_TEST

START_TEST(three_billion_blocks_are_not_negative)
{
	image.first[0].live_blocks = 3000000000;
	image.first[0].live_bytes = 72000000000;
	ck_assert_int_eq(read_image(), 0);
	assert_costs(HL_COST_LIVE_BLOCKS, 3000000000, 2, 2);
}
END_TEST

static const struct {
	uint32_t *field, value;
} bad_fields[] = {
	{ &image.nodes[1].known.parent, 2 }, { &image.nodes[1].known.frame, 5 },
	{ &image.frames[1].module, 2 },      { &image.first[0].subject, 5 },
	{ &image.remotes[0].subject, 3 },    { &image.modules[0].path, 65 },
	{ &image.first_chunk.count, 3 },     { &image.first_chunk.entry_size, 8 },
	{ &image.nodes_chunk.first_id, 2 },  { &image.strings_chunk.count, 12 },
	{ &image.header.header_size, 8 },    { &image.header.state, 9 },
};

START_TEST(a_bad_reference_is_damage)
{
	*bad_fields[_i].field = bad_fields[_i].value;
	ck_assert_int_lt(read_image(), 0);
	ck_assert_msg(strstr(error.message, "is damaged"), "%s", error.message);
}
END_TEST

static void damage(void *bytes, size_t count, unsigned *seed)
{
	static const uint64_t extremes[] = { 0,          1,         64,         INT32_MAX,
		                             UINT32_MAX, INT64_MAX, 1ULL << 63, UINT64_MAX };

	for (int faults = 1 + rand_r(seed) % 4; faults; faults--) {
		size_t size = (size_t)1 << rand_r(seed) % 4;
		size_t offset = (size_t)rand_r(seed) % (count / size) * size;
		uint64_t value =
			size == 1 ? (uint64_t)rand_r(seed) : extremes[rand_r(seed) % HL_COUNT_OF(extremes)];
		memcpy((char *)bytes + offset, &value, size);
	}
}

static struct hl_bytes written_by(const struct hl_exporter *exporter, struct hl_report *report)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	ck_assert_int_eq(hl_export_write(exporter, report, "-", out, &error), 0);
	fclose(out);
	return (struct hl_bytes){ (uint8_t *)text, size, size };
}

/* Close it either way. */
static bool open_report(struct hl_report *report, bool merge)
{
	struct hl_report_options options = {
		.top = 10,
		.rank = -1,
		.pid = -1,
		.merge = merge,
		.text = { .sections = { true, true, true, true, true },
		          .merge_stacks = true,
		          .rows = -1,
		          .stacks = -1 },
	};
	struct hl_string_list inputs = { .items = (char *[]){ path }, .count = 1 };
	bool opened = hl_report_open(report, &inputs, &options) == 0;

	ck_assert(opened || hl_diagnostics_count(&report->run.diagnostics, HL_SEVERITY_ERROR) == 1);
	return opened;
}

/* Empty if the file is refused. */
static struct hl_bytes export_of_file(const struct hl_exporter *exporter)
{
	struct hl_report report;
	struct hl_bytes bytes =
		open_report(&report, false) ? written_by(exporter, &report) : (struct hl_bytes){ 0 };

	hl_report_close(&report);
	return bytes;
}

START_TEST(random_damage_gives_a_message_or_a_valid_report)
{
	enum { ROUNDS = 10000 };
	unsigned seed = 20261225;
	int refused = 0;

	for (int round = 0; round < ROUNDS; round++) {
		struct hl_report report;
		build_image();
		damage(&image, sizeof image, &seed);
		save_image();
		if (!open_report(&report, round % 2)) {
			refused++;
		} else {
			struct hl_bytes json = written_by(&hl_json_exporter, &report);
			json_t *parsed = json_loadb((char *)json.items, json.count, 0, NULL);
			ck_assert_msg(parsed, "round %d gives invalid JSON", round);
			json_decref(parsed);
			free(json.items);
			free(written_by(&hl_text_exporter, &report).items);
			free(written_by(&hl_csv_exporter, &report).items);
		}
		hl_report_close(&report);
	}
	ck_assert_int_gt(refused, ROUNDS / 10);
	ck_assert_int_lt(refused, ROUNDS * 9 / 10);
}
END_TEST

/* Round 0 is whole, and every eighth after it is cut. */
static void save_damaged(const struct hl_bytes *whole, int round, unsigned *seed)
{
	struct hl_bytes copy = { 0 };

	hl_bytes_add(&copy, whole->items, whole->count);
	if (round % 8)
		damage(copy.items, copy.count, seed);
	else if (round)
		copy.count = (size_t)rand_r(seed) % copy.count;
	ck_assert_int_eq(pwrite(fd, copy.items, copy.count, 0), copy.count);
	ck_assert_int_eq(ftruncate(fd, (off_t)copy.count), 0);
	free(copy.items);
}

static void assert_same(const struct hl_bytes *a, const struct hl_bytes *b)
{
	ck_assert_uint_eq(a->count, b->count);
	ck_assert(a->items && b->items && memcmp(a->items, b->items, a->count) == 0);
}

START_TEST(a_damaged_pack_gives_a_message_or_the_same_report)
{
	unsigned seed = 20261225;

	save_image();
	struct hl_bytes pack = export_of_file(&hl_pack_exporter);
	save_damaged(&pack, 0, &seed);
	struct hl_bytes expected = export_of_file(&hl_json_exporter);
	ck_assert_uint_gt(expected.count, 0);
	for (int round = 1; round < 3000; round++) {
		save_damaged(&pack, round, &seed);
		struct hl_bytes json = export_of_file(&hl_json_exporter);
		if (json.count)
			assert_same(&json, &expected);
		free(json.items);
	}
	free(expected.items);
	free(pack.items);
}
END_TEST

static struct hl_bytes encoded_names(void)
{
	struct hl_source_line lines[] = { { "inner", "a.h", 3 },
		                          { "outer", "a.c", 40 },
		                          { "plain", NULL, 0 } };
	struct hl_build_names from = { .lines = { lines, 3, 3 } };
	struct hl_bytes bytes = { 0 };
	struct hl_name_book book;

	hl_name_book_init(&book);
	struct hl_build_names *build = hl_name_book_build(&book, "id 0123");
	hl_names_offer(build, &from, &(struct hl_name){ 0x1000, 0, 2, false }, HL_TIE_TO_OFFERED);
	hl_names_offer(build, &from, &(struct hl_name){ 0x20, 2, 1, true }, HL_TIE_TO_OFFERED);
	hl_name_book_encode(&book, &bytes);
	hl_name_book_free(&book);
	return bytes;
}

/* Empty if they are refused. */
static struct hl_bytes recoded(const struct hl_bytes *content)
{
	struct hl_strings strings = { 0 };
	struct hl_bytes bytes = { 0 };
	struct hl_name_book book;

	hl_name_book_init(&book);
	if (hl_name_book_decode(content, &strings, &book))
		hl_name_book_encode(&book, &bytes);
	hl_name_book_free(&book);
	hl_strings_free(&strings);
	return bytes;
}

START_TEST(a_damaged_cache_file_gives_no_other_names)
{
	struct hl_bytes names = encoded_names(), stored = { 0 }, content = { 0 };
	unsigned seed = 20261225;

	ck_assert(hl_part_compress(&names, &stored));
	for (int round = 0; round < 3000; round++) {
		save_damaged(&stored, round, &seed);
		const char *fault =
			hl_part_read(fd, (struct hl_extent){ 0, (uint64_t)lseek(fd, 0, SEEK_END) }, &content);
		ck_assert(round || !fault);
		struct hl_bytes again = fault ? (struct hl_bytes){ 0 } : recoded(&content);
		if (!fault)
			assert_same(&again, &names);
		free(again.items);

		/* As if the checksum had been made to fit. */
		content.count = 0;
		hl_bytes_add(&content, names.items, names.count);
		damage(content.items, content.count, &seed);
		free(recoded(&content).items);
	}
	free(content.items);
	free(stored.items);
	free(names.items);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, epochs_and_remote_parts_give_the_figures);
	tcase_add_test(tests, more_live_than_the_peak_is_the_peak);
	tcase_add_test(tests, a_half_counted_call_is_not_negative);
	tcase_add_test(tests, three_billion_blocks_are_not_negative);
	tcase_add_loop_test(tests, a_bad_reference_is_damage, 0, HL_COUNT_OF(bad_fields));
	tcase_add_test(tests, random_damage_gives_a_message_or_a_valid_report);
	tcase_add_test(tests, a_damaged_pack_gives_a_message_or_the_same_report);
	tcase_add_test(tests, a_damaged_cache_file_gives_no_other_names);
}
