/* page.h: lines of text for people, fitted to their terminal. Whatever is written through it is escaped. */
#ifndef HL_WRITE_TEXT_PAGE_H
#define HL_WRITE_TEXT_PAGE_H

#include "report/analyse/view/settings.h"
#include "report/util/terminal.h"

struct hl_report;

enum hl_style { HL_PLAIN, HL_STRONG, HL_FAINT, HL_ACCENT, HL_WARNING, HL_BAD, HL_GOOD };

struct hl_page {
	FILE *out;
	struct hl_terminal terminal;
	const struct hl_report_options *options;
	const struct hl_stacks *stacks;
	struct hl_report *report; /* only for the parts that are about the whole run */
	size_t lines, column;     /* written so far */
	struct hl_string_list
		nameless; /* the modules of places that were shown without a function or a line */
};

/* `report` is NULL for a page of help. */
struct hl_page hl_page_open(struct hl_report *report, FILE *out);
void hl_page_close(struct hl_page *page);

/* Adds to the line, however long that gets. */
__attribute__((format(printf, 3, 4))) void hl_page_put(struct hl_page *page, enum hl_style style,
                                                       const char *format, ...);
void hl_page_end(struct hl_page *page);
/* The columns that are left on the line. */
size_t hl_page_room(const struct hl_page *page);

/* These two finish the line. The first ends in "..." if it does not fit. The second goes on in further lines,
 * which start where it did. */
__attribute__((format(printf, 3, 4))) void hl_page_cut(struct hl_page *page, enum hl_style style,
                                                       const char *format, ...);
__attribute__((format(printf, 3, 4))) void hl_page_wrap(struct hl_page *page, enum hl_style style,
                                                        const char *format, ...);

/* Starts a line of a list of totals. */
void hl_page_label(struct hl_page *page, const char *label);

#endif
