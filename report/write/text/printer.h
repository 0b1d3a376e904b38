/* printer.h: prints lines of text for people, fitted to their terminal. All text is escaped on the way. */
#ifndef HL_WRITE_TEXT_PRINTER_H
#define HL_WRITE_TEXT_PRINTER_H

#include "report/analyse/view/settings.h"
#include "report/util/terminal.h"

#define HL_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

enum hl_style { HL_PLAIN, HL_STRONG, HL_FAINT, HL_ACCENT, HL_WARNING, HL_BAD, HL_GOOD };

struct hl_printer {
	FILE *stream;
	struct hl_terminal terminal;
	const struct hl_report_options *options; /* NULL for --help, like `stacks` */
	const struct hl_stacks *stacks;
	size_t lines, column;           /* printed so far */
	char *draft;                    /* see hl_print_draft; NULL if there is none */
	struct hl_string_list nameless; /* the modules of frames shown without a function or a line */
};

struct hl_printer hl_printer_open(FILE *stream, const struct hl_report_options *options,
                                  const struct hl_stacks *stacks);
void hl_printer_close(struct hl_printer *out);
/* The columns that are left on the line. */
size_t hl_printer_room(const struct hl_printer *out);

/* The rows that a table may have: the value of -n, or else `usual`. */
static inline size_t hl_printer_rows(const struct hl_printer *out, size_t usual)
{
	return out->options->text.rows < 0 ? usual : (size_t)out->options->text.rows;
}

/* Adds to the line, however long that gets. */
HL_PRINTF(3) void hl_print_put(struct hl_printer *out, enum hl_style style, const char *format, ...);
/* Starts a line of a list of totals. */
void hl_print_label(struct hl_printer *out, const char *label);
void hl_print_end(struct hl_printer *out);
/* Finishes the line, with "..." for the text that does not fit. */
HL_PRINTF(3) void hl_print_cut(struct hl_printer *out, enum hl_style style, const char *format, ...);
/* Finishes the line. Text that does not fit goes on in further lines, which start in the same column. */
HL_PRINTF(3) void hl_print_wrap(struct hl_printer *out, enum hl_style style, const char *format, ...);
/* Wraps a paragraph that belongs to the line above. */
HL_PRINTF(3) void hl_print_indented(struct hl_printer *out, enum hl_style style, const char *format, ...);
/* Wraps a strong title below a blank line. */
HL_PRINTF(2) void hl_print_heading(struct hl_printer *out, const char *format, ...);
/* Ends a table that shows only some of its rows, and names the option that shows more. */
enum hl_more_hint { HL_SEE_ROWS, HL_SEE_TOP };
void hl_print_more(struct hl_printer *out, size_t count, size_t shown, enum hl_more_hint hint);

/* Collects a text piece by piece, and prints nothing until hl_print_wrap_draft. */
HL_PRINTF(2) void hl_print_draft(struct hl_printer *out, const char *format, ...);
/* Wraps the draft, which must exist, and clears it. `label` is for hl_print_label, or NULL. */
void hl_print_wrap_draft(struct hl_printer *out, const char *label, enum hl_style style);

#endif
