#include "python/lines.h"

/* What one entry of the table says, and where the next one starts. */
struct line_range {
	struct hl_line_cursor next;
	int32_t line_delta;
	bool has_line;
};

/* Before 3.11, an entry is two bytes: how many bytes of code it covers, and a step in lines. In 3.9 the step
 * comes after that code, and the last line goes on to the end. In 3.10 it comes before, or says "no line". */
static struct line_range read_pair(const struct hl_line_reader *reader)
{
	struct hl_line_cursor at = reader->at;
	bool is_3_9 = reader->format == HL_LINES_3_9;

	if (at.entry + 2 > reader->size)
		return (struct line_range){ { .offset = UINT32_MAX }, at.line_delta, is_3_9 };
	const uint8_t *pair = reader->table + at.entry;
	bool has_line = is_3_9 || (int8_t)pair[1] != INT8_MIN;
	struct hl_line_cursor next = { at.entry + 2, at.offset + pair[0],
		                       at.line_delta + (has_line ? (int8_t)pair[1] : 0) };
	return (struct line_range){ next, is_3_9 ? at.line_delta : next.line_delta, has_line };
}

/* Six bits to a byte, lowest first, and the sign in the lowest bit. */
static int32_t read_signed(const uint8_t *at, const uint8_t *end)
{
	enum { MORE = 0x40 };
	uint32_t value = 0;

	for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
		value |= (uint32_t)(*at & (MORE - 1)) << shift;
		if (!(*at++ & MORE))
			break;
	}
	return value & 1 ? -(int32_t)(value >> 1) : (int32_t)(value >> 1);
}

/* Only an entry's first byte has the high bit. It holds the form, and the number of instructions less 1. */
static struct line_range read_3_11(const struct hl_line_reader *reader)
{
	enum { FIRST_BYTE = 0x80, SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };
	struct hl_line_cursor next = reader->at;

	if (next.entry >= reader->size)
		return (struct line_range){ .next.offset = UINT32_MAX };
	unsigned first = reader->table[next.entry++], form = first >> 3 & 15;
	uint32_t step = 0;
	if (form >= NO_COLUMNS && form != NO_LINE)
		step = (uint32_t)read_signed(reader->table + next.entry, reader->table + reader->size);
	else if (form > SAME_LINE && form != NO_LINE)
		step = form - SAME_LINE;
	next.line_delta = (int32_t)((uint32_t)next.line_delta + step);
	next.offset += 2 * ((first & 7) + 1);
	while (next.entry < reader->size && !(reader->table[next.entry] & FIRST_BYTE))
		next.entry++;
	return (struct line_range){ next, next.line_delta, form != NO_LINE };
}

uint32_t hl_lines_find(struct hl_line_reader *reader, uint32_t offset)
{
	if (offset < reader->at.offset)
		reader->at = (struct hl_line_cursor){ 0 };
	for (;;) {
		struct line_range range =
			reader->format == HL_LINES_3_11 ? read_3_11(reader) : read_pair(reader);
		if (offset < range.next.offset) {
			int64_t line = (int64_t)reader->first_line + range.line_delta;
			return range.has_line && line > 0 ? (uint32_t)line : 0;
		}
		reader->at = range.next;
	}
}
