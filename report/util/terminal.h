/* terminal.h: what a stream's terminal and the user's locale can show. The process's own locale stays "C". */
#ifndef HL_UTIL_TERMINAL_H
#define HL_UTIL_TERMINAL_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct hl_terminal {
	size_t width;  /* SIZE_MAX if lines may have any length */
	size_t height; /* 0 unless the cursor can be moved */
	bool colour, utf8;
};

struct hl_terminal hl_terminal_of(FILE *stream);

/* The length in bytes of the longest prefix that fits in `columns`. `text` must be valid UTF-8. */
size_t hl_terminal_fit(const char *text, size_t columns);
size_t hl_terminal_columns(const char *text);

#endif
