/* lines.h: decodes the line tables of CPython's code objects. Threads: any. */
#ifndef HL_PYTHON_LINES_H
#define HL_PYTHON_LINES_H

#include "python/layout.h"

/* A search goes on where the last one ended, so that a long function is not decoded over and over. */
struct hl_line_reader {
	enum hl_line_format format;
	const uint8_t *table;
	uint32_t size;
	int32_t first_line;
	struct hl_line_cursor {
		uint32_t entry, offset; /* an entry of the table, and the first byte of code that it covers */
		int32_t line_delta;     /* from the first line, before that entry */
	} at;
};

/* The line of the instruction at that byte of the code, or 0 if it has none. */
uint32_t hl_lines_find(struct hl_line_reader *reader, uint32_t offset);

#endif
