#include "report/write/text/printer.h"

#include "report/util/escape.h"
#include "report/util/progress.h"

#include <string.h>

struct hl_printer hl_printer_open(FILE *stream, const struct hl_report_options *options,
                                  const struct hl_stacks *stacks)
{
	return (struct hl_printer){ stream, hl_terminal_of(stream), options, .stacks = stacks };
}

void hl_printer_close(struct hl_printer *out)
{
	hl_string_list_free(&out->nameless);
}

__attribute__((format(printf, 1, 0))) static char *escaped(const char *format, va_list arguments)
{
	char *raw = hl_vformat(format, arguments), *text = hl_escape_unprintable(raw, SIZE_MAX);

	free(raw);
	return text;
}

static void emit(struct hl_printer *out, enum hl_style style, const char *text)
{
	static const char *const codes[] = {
		[HL_STRONG] = "1",   [HL_FAINT] = "2", [HL_ACCENT] = "36",
		[HL_WARNING] = "33", [HL_BAD] = "31",  [HL_GOOD] = "32",
	};

	hl_progress_end();
	if (out->terminal.colour && style != HL_PLAIN)
		fprintf(out->stream, "\033[%sm%s\033[0m", codes[style], text);
	else
		fputs(text, out->stream);
	out->column += hl_terminal_columns(text);
}

void hl_print_put(struct hl_printer *out, enum hl_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = escaped(format, arguments);
	va_end(arguments);
	emit(out, style, text);
	free(text);
}

void hl_print_end(struct hl_printer *out)
{
	emit(out, HL_PLAIN, "\n");
	out->lines++;
	out->column = 0;
}

size_t hl_printer_room(const struct hl_printer *out)
{
	return out->terminal.width > out->column ? out->terminal.width - out->column : 0;
}

void hl_print_cut(struct hl_printer *out, enum hl_style style, const char *format, ...)
{
	const size_t room = hl_printer_room(out), mark = strlen("...");
	va_list arguments;

	va_start(arguments, format);
	char *text = escaped(format, arguments);
	va_end(arguments);
	if (hl_terminal_columns(text) > room) {
		text[hl_terminal_fit(text, room > mark ? room - mark : 0)] = '\0';
		hl_append(&text, "...");
	}
	emit(out, style, text);
	hl_print_end(out);
	free(text);
}

/* A word that is too long, such as a path, stays whole. */
static size_t first_line_length(const char *text, size_t room)
{
	size_t length = hl_terminal_fit(text, room);
	const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

	return space ? (size_t)(space - text) : length + strcspn(text + length, " ");
}

/* Takes the escaped text over. */
static void wrap(struct hl_printer *out, enum hl_style style, size_t indent, char *text)
{
	for (char *line = text; line;) {
		char *end = line + first_line_length(line, hl_printer_room(out)),
		     *next = end + strspn(end, " ");
		bool goes_on = *next;
		*end = '\0';
		emit(out, style, line);
		hl_print_end(out);
		if (goes_on)
			hl_print_put(out, HL_PLAIN, "%*s", (int)indent, "");
		line = goes_on ? next : NULL;
	}
	free(text);
}

void hl_print_wrap(struct hl_printer *out, enum hl_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	wrap(out, style, out->column + strspn(format, " "), escaped(format, arguments));
	va_end(arguments);
}

void hl_print_indented(struct hl_printer *out, enum hl_style style, const char *format, ...)
{
	va_list arguments;

	hl_print_put(out, HL_PLAIN, "  ");
	va_start(arguments, format);
	wrap(out, style, out->column, escaped(format, arguments));
	va_end(arguments);
}

void hl_print_heading(struct hl_printer *out, const char *format, ...)
{
	va_list arguments;

	hl_print_end(out);
	va_start(arguments, format);
	wrap(out, HL_STRONG, 0, escaped(format, arguments));
	va_end(arguments);
}

void hl_print_more(struct hl_printer *out, size_t count, size_t shown, enum hl_more_hint hint)
{
	if (count > shown)
		hl_print_wrap(out, HL_FAINT, "  and %s more%s", hl_count((int64_t)(count - shown)).text,
		              hint == HL_SEE_TOP ? " (--top N, --all)" : ": -n N shows them");
}

void hl_print_draft(struct hl_printer *out, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *piece = hl_vformat(format, arguments), *start = out->draft;
	va_end(arguments);
	out->draft = hl_format("%s%s", start ? start : "", piece);
	free(start);
	free(piece);
}

void hl_print_wrap_draft(struct hl_printer *out, const char *label, enum hl_style style)
{
	if (label)
		hl_print_label(out, label);
	hl_print_wrap(out, style, "%s", out->draft);
	free(out->draft);
	out->draft = NULL;
}

void hl_print_label(struct hl_printer *out, const char *label)
{
	hl_print_put(out, HL_PLAIN, "  %-15s ", label);
}
