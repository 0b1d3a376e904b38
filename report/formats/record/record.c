#include "report/formats/record/record.h"

#include "common/format/record.h"
#include "common/options/units.h"
#include "report/formats/exit_state.h"

#include <inttypes.h>
#include <string.h>
#include <sys/xattr.h>

enum { MAX_FIELDS = 64 };
#define SEPARATORS ",;\t|"

enum column_type { RANK, PID, NAME, SECONDS, COUNT, BYTES_OR_UNKNOWN, FLAG };

static const struct column {
	const char *name;
	enum column_type type;
	size_t offset;
	uint64_t since_version;
} columns[] = {
#define AT(member) offsetof(struct hl_record, member)
	{ "rank", RANK, AT(rank), 1 },
	{ "host", NAME, AT(host), 1 },
	{ "pid", PID, AT(pid), 1 },
	{ "job", NAME, AT(job), 1 },
	{ "elapsed_s", SECONDS, AT(elapsed_ns), 1 },
	{ "allocs", COUNT, AT(allocs), 1 },
	{ "frees", COUNT, AT(frees), 1 },
	{ "peak_heap_bytes", COUNT, AT(peak_bytes), 1 },
	{ "peak_heap_time_s", SECONDS, AT(peak_time_ns), 1 },
	{ "live_heap_at_exit_bytes", COUNT, AT(live_bytes), 1 },
	{ "vmhwm_bytes", BYTES_OR_UNKNOWN, AT(vmhwm_bytes), 1 },
	{ "vmrss_at_exit_bytes", BYTES_OR_UNKNOWN, AT(vmrss_bytes), 1 },
	{ "complete", FLAG, AT(complete), 2 },
#undef AT
};

struct csv_row {
	char *fields[MAX_FIELDS];
	size_t count;
};

/* Spreadsheets fill empty rows with separators. */
static const char filler[] = SEPARATORS " \"\r\n";

static bool skip(const char **text, const char *prefix)
{
	bool is_there = hl_starts_with(*text, prefix);

	*text += is_there ? strlen(prefix) : 0;
	return is_there;
}

/* The text after "# heapline ", or NULL. */
static const char *after_magic(const char *content)
{
	content += hl_bom_size(content);
	skip(&content, "sep=");
	content += strspn(content, filler);
	return skip(&content, HL_RECORD_MAGIC) && *content >= '0' && *content <= '9' ? content : NULL;
}

static bool is_utf16(const char *content, size_t size)
{
	static const char magic[] = "h\0e\0a\0p\0l\0i\0n\0e\0 ";

	return memmem(content, size < 64 ? size : 64, magic, sizeof magic - 1);
}

bool hl_record_recognise(const char *content, size_t size)
{
	return after_magic(content) || is_utf16(content, size);
}

/* Returns the next line that has more than filler, ended with a NUL in place, or NULL. */
static char *next_line(char **cursor)
{
	while (**cursor) {
		char *line = *cursor, *end = line + strcspn(line, "\r\n");
		*cursor = *end ? end + 1 : end;
		*end = '\0';
		if (line[strspn(line, filler)])
			return line;
	}
	return NULL;
}

/* Splits in place, and drops quotes and the spaces around each field. */
static void split(char *line, char separator, struct csv_row *row)
{
	const char *blanks = separator == '\t' ? " " : " \t";

	row->count = 0;
	for (bool more = true; more && row->count < MAX_FIELDS; line++) {
		char *start = line, *end = line;
		for (bool quoted = false; *line && (quoted || *line != separator); line++) {
			if (*line != '"')
				*end++ = *line;
			else if (quoted && line[1] == '"')
				*end++ = *line++;
			else
				quoted = !quoted;
		}
		more = *line;
		while (end > start && strchr(blanks, end[-1]))
			end--;
		*end = '\0';
		row->fields[row->count++] = start + strspn(start, blanks);
	}
}

/* A spreadsheet may add ".0" or ",00". ".000" could be a thousands separator, so it is refused. */
static bool parse_integer(const char *text, int64_t lowest, int64_t highest, int64_t *value)
{
	bool negative = *text == '-';
	uint64_t magnitude;

	text += negative;
	if (!hl_scan_number(&text, 10, &magnitude) || magnitude > INT64_MAX)
		return false;
	if (*text == '.' || *text == ',') {
		size_t zeros = strspn(++text, "0");
		if (zeros != 1 && zeros != 2)
			return false;
		text += zeros;
	}
	*value = negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return !*text && *value >= lowest && *value <= highest;
}

/* heapline-report never leaves the C locale, so strtod takes a dot. */
static bool parse_seconds(const char *text, uint64_t *nanoseconds)
{
	char buffer[64], *end;
	struct hl_strbuf number = HL_TEXT(buffer);

	while (text[0] == '0' && text[1] == '0') /* a sandboxed process pads its record with zeros */
		text++;
	hl_strbuf_add(&number, text);
	char *comma = strchr(buffer, ',');
	if (comma)
		*comma = '.';
	double value = strtod(buffer, &end) * 1e9;
	if (number.cut || *end || strpbrk(text, "xX") || !(value >= 0 && value < (double)INT64_MAX))
		return false;
	*nanoseconds = (uint64_t)(value + 0.5);
	return true;
}

/* Returns NULL, or what the text should have been. */
static const char *parse_field(const struct column *column, const char *text, struct hl_record *record)
{
	static const char whole_number[] = "a whole number in plain digits";
	void *member = (char *)record + column->offset;
	int64_t value;

	switch (column->type) {
	case NAME:
		hl_record_set_field(member, text);
		return NULL;
	case SECONDS:
		return parse_seconds(text, member) ? NULL : "a time in seconds, such as 0.412";
	case FLAG:
		if (!parse_integer(text, 0, 1, &value))
			return hl_parse_bool(text, member) ? NULL : "0 or 1";
		*(bool *)member = value;
		return NULL;
	case RANK:
	case PID:
		if (!parse_integer(text, column->type == RANK ? -1 : 0, INT32_MAX, &value))
			return whole_number;
		*(int *)member = (int)value;
		return NULL;
	default:
		return parse_integer(text, column->type == COUNT ? 0 : -1, INT64_MAX, member) ? NULL
		                                                                              : whole_number;
	}
}

/* Returns how many columns have the name, and sets `index` to the last of them. */
static size_t find_column(const struct csv_row *names, const char *name, size_t *index)
{
	size_t found = 0;

	for (size_t i = 0; i < names->count; i++) {
		if (hl_same_word(names->fields[i], name)) {
			*index = i;
			found++;
		}
	}
	return found;
}

static int parse_rows(const struct csv_row *names, const struct csv_row *values, uint64_t version,
                      const char *path, struct hl_record *record, struct hl_error *error)
{
	for (size_t i = names->count; i < values->count; i++)
		if (*values->fields[i])
			return HL_FAIL(error, -EINVAL, "%s has more values than column names", path);
	for (const struct column *column = columns; column < columns + HL_COUNT_OF(columns); column++) {
		size_t index = 0, found = find_column(names, column->name, &index);
		if (!found && version < column->since_version)
			continue;
		if (found != 1)
			return HL_FAIL(error, -EINVAL, "%s has %s column %s", path,
			               found ? "more than one" : "no", column->name);
		if (index >= values->count || (column->type != NAME && !*values->fields[index]))
			return HL_FAIL(error, -EINVAL, "%s is cut short or incomplete: %s has no value", path,
			               column->name);
		const char *expected = parse_field(column, values->fields[index], record);
		if (expected)
			return HL_FAIL(error, -EINVAL, "%s: %s is \"%.40s\", but must be %s", path,
			               column->name, values->fields[index], expected);
	}
	return 0;
}

int hl_record_parse(char *content, size_t size, const char *path, struct hl_record *record,
                    struct hl_error *error)
{
	const char *after = after_magic(content);
	uint64_t version;
	struct csv_row names, values;

	/* Version 1 has no column `complete`: such a record was only written at exit. */
	*record = (struct hl_record){ .complete = true };
	if (is_utf16(content, size))
		return HL_FAIL(error, -EINVAL, "%s is in UTF-16: save it as UTF-8", path);
	if (!after || !hl_scan_number(&after, 10, &version) || !strchr(filler, *after))
		return HL_FAIL(error, -EINVAL, "%s has no valid version in its first line", path);
	if (version < 1 || version > HL_RECORD_VERSION)
		return HL_FAIL(error, -EINVAL,
		               "%s is a record of version %" PRIu64
		               ", and this heapline-report reads 1 and 2",
		               path, version);
	if (size >= HL_RECORD_SIZE_LIMIT || strlen(content) != size)
		return HL_FAIL(error, -EINVAL, "%s is damaged: a record is three short lines of text", path);

	char *cursor = content + (after - content) + strcspn(after, "\r\n");
	char *name_line = next_line(&cursor), *value_line = next_line(&cursor);
	if (!name_line || !value_line)
		return HL_FAIL(error, -EINVAL, "%s is cut short: it has no line of values", path);
	if (next_line(&cursor))
		return HL_FAIL(error, -EINVAL, "%s has more than the three lines of a record", path);
	char separator = name_line[strcspn(name_line, ",;|")];
	if (!separator)
		separator = '\t';
	split(name_line, separator, &names);
	split(value_line, separator, &values);
	return parse_rows(&names, &values, version, path, record, error);
}

void hl_attribute_take_record(const char *path, struct hl_record *record)
{
	char content[HL_RECORD_MAX_SIZE + 1];
	ssize_t size = getxattr(path, HL_RECORD_ATTRIBUTE, content, sizeof content - 1);
	struct hl_record last;
	struct hl_error ignored;

	if (size <= 0)
		return;
	content[size] = '\0';
	if (hl_record_parse(content, (size_t)size, path, &last, &ignored) == 0 && last.pid == record->pid)
		*record = last;
}

static void take_end(const char *path, const struct hl_record_extras *extras, struct hl_process *process)
{
	struct hl_child_entry children[HL_MOST_CHILDREN_IN_EXTRAS];
	ssize_t size =
		extras->child_count ? getxattr(path, HL_CHILDREN_ATTRIBUTE, children, sizeof children) : 0;

	process->profile.parent_pid = extras->parent_pid;
	process->profile.start_unix_ns = extras->start_unix_ns;
	if (size < 0)
		process->profile.flags |= HL_FLAG_CHILDREN_LOST;
	hl_process_set_end(process, extras->exit_code, children,
	                   size < 0 ? 0 : (size_t)size / sizeof *children);
	/* Only exec completes a record without an exit. */
	if (process->record.complete && extras->start_unix_ns && !extras->exit_code)
		process->exit_state = HL_EXIT_REPLACED;
}

void hl_attribute_take_extras(const char *path, struct hl_process *process)
{
	union {
		struct hl_record_extras extras;
		char of_later_writer[256]; /* getxattr fails if the value does not fit */
	} value = { .of_later_writer = { 0 } };
	const struct hl_record_extras *extras = &value.extras;

	if (getxattr(path, HL_EXTRAS_ATTRIBUTE, &value, sizeof value) <= 0 ||
	    extras->calls != (uint32_t)(process->record.allocs + process->record.frees))
		return;
	process->profile.flags = extras->flags & (HL_FLAG_PARTIAL | HL_FLAG_DESCENDANTS_BARRED |
	                                          HL_FLAG_CHILDREN_LOST | HL_FLAG_RAW_EXIT);
	process->profile.losses = extras->losses & HL_LOSS_UNSEEN;
	process->profile.rss_check = extras->rss_check;
	take_end(path, extras, process);
}
