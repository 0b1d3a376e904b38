#include "report/write/json/indent.h"

#include "report/util/memory.h"

#include <stdbool.h>

struct indenter {
	FILE *out;
	size_t depth;
	bool in_string, after_backslash;
	bool just_opened; /* an empty object or array stays on its line */
};

static void break_line(const struct indenter *indenter)
{
	putc_unlocked('\n', indenter->out);
	for (size_t i = 0; i < 2 * indenter->depth; i++)
		putc_unlocked(' ', indenter->out);
}

static void put_outside_string(struct indenter *indenter, char byte)
{
	bool opens = byte == '{' || byte == '[', closes = byte == '}' || byte == ']';

	indenter->depth -= closes;
	if (closes != indenter->just_opened)
		break_line(indenter);
	putc_unlocked(byte, indenter->out);
	indenter->depth += opens;
	indenter->just_opened = opens;
	indenter->in_string = byte == '"';
	if (byte == ':')
		putc_unlocked(' ', indenter->out);
	else if (byte == ',' || (closes && !indenter->depth))
		break_line(indenter);
}

static ssize_t write_indented(void *cookie, const char *bytes, size_t size)
{
	struct indenter *indenter = cookie;

	for (const char *at = bytes; at < bytes + size; at++) {
		if (indenter->in_string) {
			putc_unlocked(*at, indenter->out);
			indenter->in_string = *at != '"' || indenter->after_backslash;
			indenter->after_backslash = *at == '\\' && !indenter->after_backslash;
		} else if (*at != ' ' && *at != '\n') {
			put_outside_string(indenter, *at);
		}
	}
	return ferror(indenter->out) ? 0 : (ssize_t)size;
}

static int close_indented(void *cookie)
{
	free(cookie);
	return 0;
}

FILE *hl_json_indent_open(FILE *out)
{
	struct indenter *indenter = hl_alloc(1, sizeof *indenter);
	FILE *stream = fopencookie(
		indenter, "w", (cookie_io_functions_t){ .write = write_indented, .close = close_indented });

	if (!stream)
		hl_out_of_memory();
	indenter->out = out;
	return stream;
}
