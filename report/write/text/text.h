/* text.h: the parts of the text report. */
#ifndef HL_WRITE_TEXT_TEXT_H
#define HL_WRITE_TEXT_TEXT_H

#include "report/analyse/blame/blame.h"
#include "report/write/text/page.h"
#include "report/write/words.h"

enum {
	HL_TEXT_LINES = 79,        /* unless -n is given, sections shrink to keep the text within this */
	HL_TEXT_FIRST_SCREEN = 30, /* the peak's holders are to be within this */
	HL_TEXT_TIMELINE_LINES = 7,
};

/* The summary of several processes, and why the heaviest rank is heavy. */
void hl_text_write_job(struct hl_page *page);
/* Writes nothing for a single run. */
void hl_text_write_runs(struct hl_page *page);
/* Ends a table of a job that shows only some of its rows. */
void hl_text_write_more(struct hl_page *page, size_t count, size_t shown);
/* "pid 7", or the path of an import. To be freed. */
char *hl_text_name_process(const struct hl_process *process);
/* How to get the details of one row of such a table. */
const char *hl_text_way_to_select(const struct hl_report *report);
/* With an old run: the processes that changed most. */
void hl_text_write_pairs(struct hl_page *page);

/* The totals of a view and its costliest places. `brief` keeps to the peak. */
void hl_text_write_process(struct hl_page *page, const struct hl_view *view, bool brief);
void hl_text_write_totals(struct hl_page *page, const struct hl_view *view);
void hl_text_write_title(struct hl_page *page, const struct hl_view *view, const char *prefix);
void hl_text_write_python(struct hl_page *page, const struct hl_view *view);
void hl_text_write_filter(struct hl_page *page, const struct hl_view *view);
void hl_text_write_moments(struct hl_page *page, const struct hl_view *view);
void hl_text_write_timeline(struct hl_page *page, const struct hl_view *view);

/* `spare` is how many lines it may take, unless -n is given. */
void hl_text_write_section(struct hl_page *page, const struct hl_view *view, struct hl_blame *blame,
                           enum hl_section section, int spare);
bool hl_text_has_section(const struct hl_page *page, const struct hl_view *view, enum hl_section section);
/* For a space other than the heap. */
void hl_text_write_space(struct hl_page *page, const struct hl_view *view, enum hl_space space);
bool hl_text_has_space(const struct hl_page *page, const struct hl_view *view, enum hl_space space);
void hl_text_write_residency(struct hl_page *page, const struct hl_view *view);
bool hl_text_has_residency(const struct hl_page *page, const struct hl_view *view);
/* Lists the processes that grow. Returns the fastest, or else the main one. */
struct hl_subject *hl_text_write_growers(struct hl_page *page);
void hl_text_write_stack_usage(struct hl_page *page, const struct hl_view *view);
void hl_text_write_dumps(struct hl_page *page, const struct hl_view *view);
void hl_text_write_globals(struct hl_page *page, const struct hl_globals *globals);
void hl_text_write_growth(struct hl_page *page, const struct hl_view *view);
void hl_text_write_suppressions(struct hl_page *page, const struct hl_view *view);

void hl_text_write_threads(struct hl_page *page, const struct hl_view *view);
void hl_text_write_tags(struct hl_page *page, const struct hl_view *view);
/* For a file without stacks: its threads and tags, in place of the sections. */
void hl_text_write_trees(struct hl_page *page, const struct hl_view *view);
void hl_text_write_sizes(struct hl_page *page, const struct hl_view *view);
/* Only if there is room, and many reallocs changed little. */
void hl_text_write_realloc_hint(struct hl_page *page, const struct hl_view *view);

/* Starts a section of figures that come from sites. */
void hl_text_write_heading(struct hl_page *page, const struct hl_view *view, const char *title,
                           bool is_empty);

void hl_text_write_budgets(struct hl_page *page);

/* The figures beside the cost that rows are ranked by. */
struct hl_columns {
	bool is_signed;
	int64_t total; /* if above 0, rows have a share of it */
	bool has_second, blank_zeros;
	enum hl_cost second;
	const int64_t *held; /* in place of the share and the second cost: for each row a figure, and that
	                        less its cost */
	struct hl_figure (*figure)(int64_t cost); /* if not NULL, for the cost that ranks */
	const char *share_of;    /* if not NULL, what a caller's share is of, with a space after it */
	const char *headings[3]; /* may be NULL */
};

/* What the options ask for. `rows` is the number without -n. */
struct hl_query hl_text_query(const struct hl_page *page, enum hl_cost cost, int rows);
void hl_text_write_rows(struct hl_page *page, const struct hl_ranking *ranking,
                        const struct hl_columns *columns);
/* Finishes the line with the place, or puts that on the next one if it does not fit. */
void hl_text_write_place(struct hl_page *page, const struct hl_frame *place);

#endif
