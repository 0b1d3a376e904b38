/* text.h: the parts of the text report that show one view. Those about the whole run are in run.h. */
#ifndef HL_WRITE_TEXT_TEXT_H
#define HL_WRITE_TEXT_TEXT_H

#include "report/analyse/blame/blame.h"
#include "report/write/text/printer.h"
#include "report/write/words.h"

enum {
	HL_TEXT_LINES = 79,        /* unless -n is given, sections shrink to keep the text within this */
	HL_TEXT_FIRST_SCREEN = 30, /* the section on the peak should end within this many lines */
	HL_TEXT_TIMELINE_LINES = 7,
};

/* All that the options ask for of a view. With `brief`, the peak is the only section. */
void hl_text_write_process(struct hl_printer *out, const struct hl_view *view, bool brief);

/* The parts, in the usual order. All but the totals and the title need a view with data. */
typedef void hl_text_part(struct hl_printer *out, const struct hl_view *view);
hl_text_part hl_text_write_totals, hl_text_write_filter, hl_text_write_timeline, hl_text_write_residency,
	hl_text_write_suppressions, hl_text_write_realloc_hint, hl_text_write_footprint;
/* These take the place of the sections. "Trees" are the threads and tags of a file without stacks. */
hl_text_part hl_text_write_growth, hl_text_write_dumps, hl_text_write_threads, hl_text_write_stack_usage,
	hl_text_write_tags, hl_text_write_sizes, hl_text_write_globals, hl_text_write_trees;

void hl_text_write_title(struct hl_printer *out, const struct hl_view *view, const char *prefix);
/* `spare` is how many lines the section may take, unless -n is given. */
void hl_text_write_section(struct hl_printer *out, const struct hl_view *view, struct hl_blame *blame,
                           enum hl_section section, int spare);
/* For a view with a combined table: its ranking, and then the heap at its own peak if that tells more. */
hl_text_part hl_text_write_combined, hl_text_write_heap_peak;
/* One line among totals, with the table's blamed line that holds most. */
void hl_text_write_top_holder(struct hl_printer *out, const struct hl_view *view,
                              const struct hl_site_table *table);
bool hl_text_has_section(const struct hl_printer *out, const struct hl_view *view, enum hl_section section);
/* For a space other than the heap. */
void hl_text_write_space(struct hl_printer *out, const struct hl_view *view, enum hl_space space);
bool hl_text_has_space(const struct hl_printer *out, const struct hl_view *view, enum hl_space space);
/* The part of the section on pools that lists them by name. */
hl_text_part hl_text_write_pools;
bool hl_text_has_residency(const struct hl_printer *out, const struct hl_view *view);
/* Starts a section of figures that come from sites. */
void hl_text_write_heading(struct hl_printer *out, const struct hl_view *view, const char *title,
                           bool is_empty);

/* The three columns of a ranking: the cost that ranks, its share of the total, and a second cost. */
struct hl_columns {
	bool is_signed;
	int64_t total; /* rows have a share if this is above 0 */
	bool has_second, blank_zeros;
	bool marks_untouched; /* a row says so if little of it was resident */
	bool tells_estimates; /* in place of a second cost: whether a row is of blocks or of estimated pages
	                       */
	enum hl_cost second;
	/* If not NULL, the second column shows held[row], and the third held[row] less the cost. */
	const int64_t *held;
	struct hl_figure (*figure)(int64_t cost); /* if not NULL, formats the cost that ranks */
	const char *share_of;    /* if not NULL, what a caller's share is of, with a space after it */
	const char *headings[3]; /* may be NULL */
};

/* The ranking that the options ask for. `rows` applies without -n. */
struct hl_query hl_text_query(const struct hl_printer *out, enum hl_cost cost, int rows);
void hl_text_write_rows(struct hl_printer *out, const struct hl_ranking *ranking,
                        const struct hl_columns *columns);
/* Finishes the line with the frame's label, or puts the label on the next line if it does not fit. */
void hl_text_write_frame(struct hl_printer *out, const struct hl_frame *frame);

/* One screen of --watch. */
struct hl_top {
	const struct hl_view *view;
	const struct hl_view *before; /* the same process on the previous screen; may be NULL */
	double seconds;               /* since the previous screen */
	enum hl_top_order { HL_BY_LIVE, HL_BY_GROWTH, HL_BY_CALLS } order;
	size_t lines; /* of the screen */
};

void hl_text_write_top(struct hl_printer *out, const struct hl_top *top);

#endif
