#include "common/format/record.h"

#include "common/options/units.h"
#include "common/sys/sys.h"

#include <string.h>

static const char heading[] = HL_RECORD_MAGIC "2\n" HL_RECORD_COLUMNS "\n";
static const char heading_1[] = HL_RECORD_MAGIC "1\n" HL_RECORD_COLUMNS_1 "\n";

void hl_record_set_field(char field[HL_RECORD_FIELD_SIZE], const char *value)
{
	hl_snprintf(field, HL_RECORD_FIELD_SIZE, "%s", value);
	for (char *at = field; *at; at++)
		if (strchr(",\"'\r\n", *at) || (at == field && strchr("=+-@", *at)))
			*at = '_';
}

void hl_record_format(struct hl_strbuf *text, const struct hl_record *record)
{
	hl_strbuf_format(text, "%s%d,%s,%d,%s,", heading, record->rank, record->host, record->pid,
	                 record->job);
	hl_strbuf_add_seconds(text, record->elapsed_ns);
	hl_strbuf_format(text, ",%lu,%lu,%lu,", record->allocs, record->frees, record->peak_bytes);
	hl_strbuf_add_seconds(text, record->peak_time_ns);
	hl_strbuf_format(text, ",%lu,%ld,%ld,%d\n", record->live_bytes, record->vmhwm_bytes,
	                 record->vmrss_bytes, record->complete);
}

void hl_record_attributes_store(int fd, const struct hl_record_attributes *attributes)
{
	if (!attributes)
		return;
	HL_SYS(SYS_fsetxattr, fd, HL_EXTRAS_ATTRIBUTE, &attributes->extras, sizeof attributes->extras, 0);
	if (attributes->extras.child_count)
		HL_SYS(SYS_fsetxattr, fd, HL_CHILDREN_ATTRIBUTE, attributes->children,
		       attributes->extras.child_count * sizeof *attributes->children, 0);
}

static bool scan_integer(const char **cursor, int *value)
{
	bool negative = **cursor == '-';
	uint64_t magnitude;

	*cursor += negative;
	if (!hl_scan_number(cursor, 10, &magnitude) || magnitude > INT32_MAX)
		return false;
	*value = negative ? -(int)magnitude : (int)magnitude;
	return *(*cursor)++ == ',';
}

static bool scan_field(const char **cursor, char field[HL_RECORD_FIELD_SIZE])
{
	struct hl_strbuf text = hl_strbuf_in(field, HL_RECORD_FIELD_SIZE);
	size_t length = strcspn(*cursor, ",");

	hl_strbuf_add_bytes(&text, *cursor, length);
	*cursor += length;
	return *(*cursor)++ == ',';
}

/* Whether the text from `at` to `end` is at most `columns` numbers. A kill may have cut the line short, but
 * any other text means that somebody has edited the file. */
static bool holds_only_figures(const char *at, const char *end, int columns)
{
	for (; *at && strchr("0123456789.,-", *at); at++)
		columns -= *at == ',';
	return columns > 0 && at + (*at == '\n') == end;
}

int hl_record_parse_owner(const char *content, size_t length, struct hl_record *record)
{
	enum { FIGURES = 9 };
	bool is_version_1 = hl_starts_with(content, heading_1);
	const char *at = content + (is_version_1 ? sizeof heading_1 : sizeof heading) - 1,
		   *end = content + length;

	*record = (struct hl_record){ 0 };
	if (!(is_version_1 || hl_starts_with(content, heading)) || !scan_integer(&at, &record->rank) ||
	    !scan_field(&at, record->host) || !scan_integer(&at, &record->pid) ||
	    !scan_field(&at, record->job) || !holds_only_figures(at, end, FIGURES - is_version_1))
		return -EINVAL;
	uint64_t seconds = 0, milliseconds = 0;
	if (hl_scan_number(&at, 10, &seconds) && *at++ == '.' && hl_scan_number(&at, 10, &milliseconds))
		record->elapsed_ns = (seconds * 1000 + milliseconds) * 1000000;
	record->complete = is_version_1 || hl_starts_with(end - 2, "1\n");
	return 0;
}

int hl_record_read_owner(const char *path, struct hl_record *record)
{
	char content[HL_RECORD_MAX_SIZE];
	long length = hl_sys_read_file(path, content, sizeof content);
	int result = hl_record_parse_owner(content, length < 0 ? 0 : (size_t)length, record);

	return length < 0 ? (int)length : result;
}
