#include "report/write/text/page.h"

#include "report/analyse/view/report.h"
#include "report/util/escape.h"
#include "report/util/progress.h"

#include <string.h>

struct hl_page hl_page_open(struct hl_report *report, FILE *out)
{
	return (struct hl_page){ .out = out,
		                 .terminal = hl_terminal_of(out),
		                 .options = report ? &report->options : NULL,
		                 .stacks = report ? &report->stacks : NULL,
		                 .report = report };
}

void hl_page_close(struct hl_page *page)
{
	hl_string_list_free(&page->nameless);
}

__attribute__((format(printf, 1, 0))) static char *escaped(const char *format, va_list arguments)
{
	char *raw = hl_vformat(format, arguments), *text = hl_escape_unprintable(raw, SIZE_MAX);

	free(raw);
	return text;
}

static void emit(struct hl_page *page, enum hl_style style, const char *text)
{
	static const char *const codes[] = {
		[HL_STRONG] = "1",   [HL_FAINT] = "2", [HL_ACCENT] = "36",
		[HL_WARNING] = "33", [HL_BAD] = "31",  [HL_GOOD] = "32",
	};

	hl_progress_end();
	if (page->terminal.colour && style != HL_PLAIN)
		fprintf(page->out, "\033[%sm%s\033[0m", codes[style], text);
	else
		fputs(text, page->out);
	page->column += hl_terminal_columns(text);
}

void hl_page_put(struct hl_page *page, enum hl_style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = escaped(format, arguments);
	va_end(arguments);
	emit(page, style, text);
	free(text);
}

void hl_page_end(struct hl_page *page)
{
	emit(page, HL_PLAIN, "\n");
	page->lines++;
	page->column = 0;
}

size_t hl_page_room(const struct hl_page *page)
{
	return page->terminal.width > page->column ? page->terminal.width - page->column : 0;
}

void hl_page_cut(struct hl_page *page, enum hl_style style, const char *format, ...)
{
	const size_t room = hl_page_room(page), mark = strlen("...");
	va_list arguments;

	va_start(arguments, format);
	char *text = escaped(format, arguments);
	va_end(arguments);
	if (hl_terminal_columns(text) > room) {
		text[hl_terminal_fit(text, room > mark ? room - mark : 0)] = '\0';
		hl_append(&text, "...");
	}
	emit(page, style, text);
	hl_page_end(page);
	free(text);
}

/* A word that is too long, such as a path, stays whole. */
static size_t first_line_length(const char *text, size_t room)
{
	size_t length = hl_terminal_fit(text, room);
	const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

	return space ? (size_t)(space - text) : length + strcspn(text + length, " ");
}

void hl_page_wrap(struct hl_page *page, enum hl_style style, const char *format, ...)
{
	const int indent = (int)(page->column + strspn(format, " "));
	va_list arguments;

	va_start(arguments, format);
	char *text = escaped(format, arguments);
	va_end(arguments);
	for (char *line = text; line;) {
		char *end = line + first_line_length(line, hl_page_room(page)),
		     *next = end + strspn(end, " ");
		bool goes_on = *next;
		*end = '\0';
		emit(page, style, line);
		hl_page_end(page);
		if (goes_on)
			hl_page_put(page, HL_PLAIN, "%*s", indent, "");
		line = goes_on ? next : NULL;
	}
	free(text);
}

void hl_page_label(struct hl_page *page, const char *label)
{
	hl_page_put(page, HL_PLAIN, "  %-15s ", label);
}
