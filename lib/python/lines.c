#include "python/lines.h"

/* What one entry covers. */
struct stretch {
	struct hl_line_cursor next;
	int32_t lines_on;
	bool has_line;
};

/* A pair: how many bytes the line covers, and how far on the next line is. */
static struct stretch read_3_9(const struct hl_line_reader *reader)
{
	struct hl_line_cursor at = reader->at;

	if (at.entry + 2 > reader->size)
		return (struct stretch){ { reader->size, UINT32_MAX, at.lines_on }, at.lines_on, true };
	const uint8_t *pair = reader->table + at.entry;
	return (struct stretch){ { at.entry + 2, at.offset + pair[0], at.lines_on + (int8_t)pair[1] },
		                 at.lines_on,
		                 true };
}

/* A pair: how many bytes the line covers, and how far on it is. */
static struct stretch read_3_10(const struct hl_line_reader *reader)
{
	struct hl_line_cursor at = reader->at;

	if (at.entry + 2 > reader->size)
		return (struct stretch){ .next.offset = UINT32_MAX };
	const uint8_t *pair = reader->table + at.entry;
	bool has_line = (int8_t)pair[1] != INT8_MIN;
	int32_t lines_on = at.lines_on + (has_line ? (int8_t)pair[1] : 0);
	return (struct stretch){ { at.entry + 2, at.offset + pair[0], lines_on }, lines_on, has_line };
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
static struct stretch read_3_11(const struct hl_line_reader *reader)
{
	enum { FIRST_BYTE = 0x80, SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15 };
	struct hl_line_cursor next = reader->at;

	if (next.entry >= reader->size)
		return (struct stretch){ .next.offset = UINT32_MAX };
	unsigned first = reader->table[next.entry++], form = first >> 3 & 15;
	uint32_t step = 0;
	if (form >= NO_COLUMNS && form != NO_LINE)
		step = (uint32_t)read_signed(reader->table + next.entry, reader->table + reader->size);
	else if (form > SAME_LINE && form != NO_LINE)
		step = form - SAME_LINE;
	next.lines_on = (int32_t)((uint32_t)next.lines_on + step);
	next.offset += 2 * ((first & 7) + 1);
	while (next.entry < reader->size && !(reader->table[next.entry] & FIRST_BYTE))
		next.entry++;
	return (struct stretch){ next, next.lines_on, form != NO_LINE };
}

uint32_t hl_lines_find(struct hl_line_reader *reader, uint32_t offset)
{
	if (offset < reader->at.offset)
		reader->at = (struct hl_line_cursor){ 0 };
	for (;;) {
		struct stretch stretch = reader->format == HL_LINES_3_9    ? read_3_9(reader)
		                         : reader->format == HL_LINES_3_10 ? read_3_10(reader)
		                                                           : read_3_11(reader);
		if (offset < stretch.next.offset) {
			int64_t line = (int64_t)reader->first_line + stretch.lines_on;
			return stretch.has_line && line > 0 ? (uint32_t)line : 0;
		}
		reader->at = stretch.next;
	}
}
