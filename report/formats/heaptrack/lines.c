/* The grammar of heaptrack's data: a line is a letter and fields, and each number is hexadecimal. */
#include "report/formats/heaptrack/heaptrack.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/stream.h"
#include "report/model/names.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
	NEWEST_VERSION = 3,
	TOOL_OF_VERSION_1 = 0x10200, /* heaptrack 1.2 states no file version, and writes version 1 */
	MOST_SITE_FRAMES = 1 << 29,  /* of all sites together. An export writes each of them */
	NS_PER_MS = 1000000,
	TABLE_LIMIT = 1 << 25,
	TEXT_LIMIT = 1 << 30,
	COMMAND_LIMIT = 4096,
	SUPPRESSION_LIMIT = 4096,
	NAMED_NODE_LIMIT = 1 << 26,
};

#define NO_KIND UINT64_MAX
#define LAST_COMMENT "# strings:"

struct parser {
	struct hl_heaptrack *data;
	const char *path;
	struct hl_error *error;
	const char *at, *end; /* the rest of the line, which ends with a NUL */
	bool is_bad;          /* a field of this line was invalid, so later ones read as 0 */
	bool is_in_command, has_last_comment;
	bool has_clock;
	uint64_t events_at_clock;
	uint64_t line, version, page_size;
	uint64_t newest_kind; /* of the last event, if that was an allocation */
	int64_t allocated_bytes;
	uint64_t text_size, named_nodes, site_frames;
	uint64_t unknown_lines, first_unknown_line;
};

static int damaged(const struct parser *parser, const char *fault)
{
	return HL_FAIL(parser->error, -EINVAL, "%s is damaged: line %" PRIu64 " %s", parser->path,
	               parser->line, fault);
}

static int too_many(const struct parser *parser, int limit, const char *what)
{
	return HL_FAIL(parser->error, -EFBIG, "%s has more than %s %s, which is the limit", parser->path,
	               hl_count(limit).text, what);
}

/* The value of a hexadecimal digit, or more than 15 for any other character. */
static unsigned digit_of(char letter)
{
	static const uint8_t values_plus_1[256] = {
		['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, ['a'] = 11, 12, 13, 14, 15, 16,
	};

	return values_plus_1[(uint8_t)letter] - 1U;
}

static inline uint64_t take_number(struct parser *parser, uint64_t highest)
{
	const char *first = parser->at + 1, *at = first;
	uint64_t number = 0;

	if (*parser->at == ' ')
		for (; digit_of(*at) < 16; at++)
			number = number << 4 | digit_of(*at);
	parser->is_bad |= at == first || at - first > 16 || number > highest;
	if (parser->is_bad)
		return 0;
	parser->at = at;
	return number;
}

static uint32_t take_index(struct parser *parser, size_t count)
{
	return (uint32_t)take_number(parser, count - 1);
}

static bool has_more(const struct parser *parser)
{
	return !parser->is_bad && parser->at != parser->end &&
	       parser->at + strspn(parser->at, " \t") != parser->end;
}

static int end_fields(const struct parser *parser)
{
	if (parser->is_bad)
		return damaged(parser, "lacks a number, or has one that is too large or refers to nothing");
	return has_more(parser) ? damaged(parser, "has something after its last number") : 0;
}

/* The rest of the line, or NULL with the error set. */
static const char *take_text(struct parser *parser)
{
	const char *text = parser->at + (*parser->at == ' ');
	size_t size = (size_t)(parser->end - text);

	parser->text_size += size;
	if (parser->is_bad || (text == parser->at && size) || strlen(text) != size)
		damaged(parser, "has no valid text");
	else if (parser->text_size > TEXT_LIMIT)
		too_many(parser, TEXT_LIMIT, "bytes of text");
	else
		return text;
	return NULL;
}

static inline int count_event(struct parser *parser, uint64_t index, bool allocates)
{
	struct hl_heaptrack *data = parser->data;
	struct hl_heaptrack_kind *kind = &data->kinds.items[index];

	if (allocates) {
		if (__builtin_add_overflow(parser->allocated_bytes, kind->size, &parser->allocated_bytes))
			return damaged(parser, "brings the bytes allocated to 8 EiB");
		kind->allocs++;
		kind->live++;
		hl_event_sums_allocate(&data->sums, kind->site, kind->size);
	} else {
		if (!kind->live--)
			return damaged(parser, "frees a block that is not allocated");
		hl_event_sums_release(&data->sums, kind->site, kind->size, index == parser->newest_kind);
	}
	parser->newest_kind = allocates ? index : NO_KIND;
	return 0;
}

static int read_event(struct parser *parser, bool allocates)
{
	uint64_t index = take_number(parser, UINT32_MAX);

	parser->is_bad |= index >= parser->data->kinds.count;
	return end_fields(parser) < 0 ? -EINVAL : count_event(parser, index, allocates);
}

static int read_string(struct parser *parser)
{
	uint64_t length = parser->version >= 3 ? take_number(parser, UINT32_MAX) : 0;
	const char *text = take_text(parser);

	if (!text)
		return -EINVAL;
	if (parser->version >= 3 && length != strlen(text))
		return damaged(parser, "has a string of another length than it states");
	if (parser->data->strings.count > TABLE_LIMIT)
		return too_many(parser, TABLE_LIMIT, "strings");
	HL_PUSH(parser->data->strings, *text ? hl_copy(text) : NULL);
	return 0;
}

static int read_address(struct parser *parser)
{
	struct hl_heaptrack *data = parser->data;
	struct hl_heaptrack_address address = { .address = take_number(parser, UINT64_MAX),
		                                .first_location = (uint32_t)data->locations.count };

	address.module = take_index(parser, data->strings.count);
	do {
		struct hl_heaptrack_location location = { 0 };
		if (has_more(parser))
			location.function = take_index(parser, data->strings.count);
		if (has_more(parser) || address.location_count) {
			location.file = take_index(parser, data->strings.count);
			location.line = (uint32_t)take_number(parser, UINT64_MAX); /* heaptrack has an int */
		}
		if (data->locations.count == TABLE_LIMIT)
			return too_many(parser, TABLE_LIMIT, "addresses and inlined functions");
		HL_PUSH(data->locations, location);
		address.location_count++;
	} while (has_more(parser));
	if (address.location_count > HL_INLINE_LIMIT) {
		address.first_location += address.location_count - HL_INLINE_LIMIT;
		address.location_count = HL_INLINE_LIMIT;
	}
	HL_PUSH(data->addresses, address);
	return end_fields(parser);
}

static int read_node(struct parser *parser)
{
	struct hl_heaptrack *data = parser->data;
	struct hl_heaptrack_node node = { .address = take_index(parser, data->addresses.count) };
	uint32_t frames = data->addresses.items[node.address].location_count;

	node.parent = take_index(parser, data->nodes.count);
	node.depth = data->nodes.items[node.parent].depth + frames;
	parser->named_nodes += frames;
	if (node.depth > HL_STACK_DEPTH_LIMIT)
		return too_many(parser, HL_STACK_DEPTH_LIMIT, "frames in a stack");
	if (parser->named_nodes > NAMED_NODE_LIMIT)
		return too_many(parser, NAMED_NODE_LIMIT, "frames in its tree of stacks");
	HL_PUSH(data->nodes, node);
	return end_fields(parser);
}

static int read_kind(struct parser *parser)
{
	struct hl_heaptrack *data = parser->data;
	int64_t size = (int64_t)take_number(parser, INT64_MAX);
	struct hl_heaptrack_node *node = &data->nodes.items[take_index(parser, data->nodes.count)];

	if (data->kinds.count == TABLE_LIMIT)
		return too_many(parser, TABLE_LIMIT, "pairs of a size and a stack");
	if (!node->site) {
		node->site = hl_event_sums_add_site(&data->sums);
		parser->site_frames += node->depth;
	}
	if (parser->site_frames > MOST_SITE_FRAMES)
		return too_many(parser, MOST_SITE_FRAMES, "frames in its stacks");
	HL_PUSH(data->kinds, { .size = size, .site = node->site });
	return end_fields(parser);
}

static int read_command(struct parser *parser)
{
	const char *text = take_text(parser);

	if (!text)
		return -EINVAL;
	if (parser->data->command)
		return damaged(parser, "gives a second command");
	parser->data->command = hl_format("%.*s", COMMAND_LIMIT, text);
	parser->is_in_command = true;
	return 0;
}

/* heaptrack does not escape the line ends within an argument, which may be a script. So the command goes on
 * up to a line that is shaped like data. */
static bool continues_command(const struct parser *parser, const char *line)
{
	if (strcmp(line, "A") == 0 || hl_starts_with(line, "S leak:") || hl_starts_with(line, LAST_COMMENT))
		return false;
	if (line[1] != ' ')
		return true;
	if (line[0] == 's' && parser->version < 3)
		return false;
	if (digit_of(line[2]) >= 16)
		return true;
	if (line[0] == 's' || line[0] == 'm')
		return line[2 + strspn(line + 2, HL_HEAPTRACK_DIGITS)] != ' ';
	return !strchr("IRacit+-", line[0]) || line[2 + strspn(line + 2, HL_HEAPTRACK_DIGITS " \t")];
}

static int read_suppression(struct parser *parser)
{
	const char *text = take_text(parser);

	if (!text)
		return -EINVAL;
	if (parser->data->suppressions.count == SUPPRESSION_LIMIT)
		return too_many(parser, SUPPRESSION_LIMIT, "suppressions");
	hl_string_list_add(&parser->data->suppressions, "%s", text);
	return 0;
}

static int read_version(struct parser *parser, char type)
{
	if (type == 'v') {
		uint64_t tool = take_number(parser, UINT32_MAX);
		parser->version =
			has_more(parser) ? take_number(parser, UINT32_MAX) : tool == TOOL_OF_VERSION_1;
		if (end_fields(parser) < 0)
			return -EINVAL;
	}
	if (!parser->version || parser->version > NEWEST_VERSION)
		return HL_FAIL(parser->error, -ENOTSUP,
		               "%s is heaptrack data of version %" PRIu64
		               ", and only versions 1 to %d are read",
		               parser->path, parser->version, NEWEST_VERSION);
	return 0;
}

static int read_fields(struct parser *parser, char type)
{
	struct hl_event_sums *sums = &parser->data->sums;

	switch (type) {
	case 's':
		return read_string(parser);
	case 'i':
		return read_address(parser);
	case 't':
		return read_node(parser);
	case 'a':
		return read_kind(parser);
	case 'X':
		return read_command(parser);
	case 'S':
		return read_suppression(parser);
	case 'c':
		hl_event_sums_tick(sums, take_number(parser, INT64_MAX / NS_PER_MS - 1) * NS_PER_MS);
		parser->has_clock = true;
		parser->events_at_clock = sums->allocs + sums->frees;
		break;
	case 'R':
		hl_event_sums_sample_rss(sums,
		                         (int64_t)(take_number(parser, INT64_MAX / (parser->page_size + 1)) *
		                                   parser->page_size));
		break;
	case 'I':
		parser->page_size = take_number(parser, UINT32_MAX);
		take_number(parser, UINT64_MAX);
		break;
	case 'A':
		parser->data->was_attached = true;
		break;
	case 'v':
		return damaged(parser, "begins a second recording");
	case 'x':
	case 'm':
		return HL_FAIL(parser->error, -ENOTSUP,
		               "%s is heaptrack's raw data, which has no names: pass it through "
		               "heaptrack_interpret first",
		               parser->path);
	default:
		if (!isalpha((unsigned char)type) || (*parser->at != ' ' && has_more(parser)))
			return damaged(parser, "is no heaptrack data");
		if (!parser->unknown_lines++)
			parser->first_unknown_line = parser->line;
		return 0;
	}
	return end_fields(parser);
}

static int read_line(struct parser *parser, char *line, char *end)
{
	while (end > line && end[-1] == '\r')
		end--;
	*end = '\0';
	parser->line++;
	parser->at = line + 1;
	parser->end = end;
	if (line + strspn(line, " \t") == end)
		return 0;
	parser->is_in_command = parser->is_in_command && continues_command(parser, line);
	if (parser->is_in_command) {
		if (strlen(parser->data->command) < COMMAND_LIMIT)
			hl_append(&parser->data->command, "\n%.*s", COMMAND_LIMIT, line);
		return 0;
	}
	if (*line == '#') {
		parser->has_last_comment |= hl_starts_with(line, LAST_COMMENT);
		return 0;
	}
	if (!parser->version)
		return read_version(parser, *line);
	return *line == '+' || *line == '-' ? read_event(parser, *line == '+') : read_fields(parser, *line);
}

/* The fast path: nearly every line is "+ INDEX" or "- INDEX". Returns the end of such a line, or NULL. */
static char *end_of_plain_event(const struct parser *parser, char *line, uint64_t *index)
{
	if ((line[0] != '+' && line[0] != '-') || line[1] != ' ')
		return NULL;
	char *first = line + 2, *end = first;
	for (*index = 0; digit_of(*end) < 16; end++)
		*index = *index << 4 | digit_of(*end);
	return *end == '\n' && end > first && end - first <= 16 && *index < parser->data->kinds.count ? end
	                                                                                              : NULL;
}

/* Reads the whole lines in the window. An unfinished last line stays in the stream. */
static int read_window(struct parser *parser, struct hl_stream *stream)
{
	char *line = stream->data, *last_end = memrchr(line, '\n', stream->size);
	int result = 0;

	while (result == 0 && last_end && line <= last_end) {
		uint64_t index;
		char *end = end_of_plain_event(parser, line, &index);
		if (end) {
			parser->line++;
			result = count_event(parser, index, *line == '+');
		} else {
			end = rawmemchr(line, '\n');
			result = read_line(parser, line, end);
		}
		line = end + 1;
	}
	hl_stream_take(stream, (size_t)(line - stream->data));
	return result;
}

static int read_lines(struct parser *parser, struct hl_stream *stream)
{
	bool has_cr_alone =
		!memchr(stream->data, '\n', stream->size) && memchr(stream->data, '\r', stream->size);
	int result;

	do {
		for (size_t i = 0; has_cr_alone && i < stream->size; i++)
			if (stream->data[i] == '\r')
				stream->data[i] = '\n';
		result = read_window(parser, stream);
		if (result == 0 && stream->size == HL_STREAM_WINDOW)
			return too_many(parser, HL_STREAM_WINDOW - 1, "bytes in a line");
		if (result == 0)
			result = hl_stream_fill(stream, parser->error);
		hl_progress("Reading lines", parser->line, 0);
	} while (result > 0);
	return result;
}

/* LAST_COMMENT is written however the program ended, but only an exit writes a time after the last event.
 * Files before version 3 are assumed to have seen the exit. */
static bool has_seen_exit(const struct parser *parser)
{
	const struct hl_event_sums *sums = &parser->data->sums;

	return parser->version < 3 ||
	       (parser->has_clock && parser->events_at_clock == sums->allocs + sums->frees);
}

int hl_heaptrack_parse(struct hl_stream *stream, struct hl_heaptrack *data, struct hl_diagnostics *warnings,
                       struct hl_error *error)
{
	struct parser parser = { .data = data, .path = stream->path, .error = error, .newest_kind = NO_KIND };

	HL_PUSH(data->strings, NULL);
	HL_PUSH(data->locations, { 0 });
	HL_PUSH(data->addresses, { .location_count = 1 });
	HL_PUSH(data->nodes, { 0 });
	int result = read_lines(&parser, stream);
	hl_progress_end();
	if (result < 0)
		return result;
	if (!parser.version)
		return HL_FAIL(error, -EINVAL, "%s is cut within its first line", stream->path);
	hl_event_sums_finish(&data->sums, data->sums.time_ns + NS_PER_MS);
	bool is_cut = stream->is_cut || !parser.has_last_comment;
	data->is_whole = !is_cut && has_seen_exit(&parser);
	if (is_cut)
		HL_DIAGNOSE(warnings, HL_DIAG_IMPORT_CUT, stream->path, parser.line);
	else if (!data->is_whole)
		HL_DIAGNOSE(warnings, HL_DIAG_IMPORT_LACKS_EXIT, stream->path);
	if (parser.unknown_lines)
		HL_DIAGNOSE(warnings, HL_DIAG_IMPORT_UNKNOWN_LINES, stream->path,
		            hl_count((int64_t)parser.unknown_lines).text,
		            hl_plural((int64_t)parser.unknown_lines), parser.first_unknown_line);
	return 0;
}
