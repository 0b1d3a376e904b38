/* single.h: what the formats share that hold the stacks of one view, that of the main subject. */
#ifndef HL_WRITE_SINGLE_H
#define HL_WRITE_SINGLE_H

#include "report/analyse/view/view.h"
#include "report/write/words.h"

static inline const struct hl_process *hl_single_view(struct hl_report *report)
{
	return hl_view_open(report, hl_view_main_subject(report));
}

/* That of --flamegraph-cost-type, or else `usual`, or the peak if that is not known. */
enum hl_cost hl_single_cost(struct hl_report *report, enum hl_cost usual);

/* The checker of such a file, and of one with a single cost. `kind` names the file in messages. */
int hl_single_check(struct hl_report *report, const char *kind, struct hl_error *error);
int hl_single_check_cost(struct hl_report *report, const char *kind, enum hl_cost usual,
                         struct hl_error *error);
void hl_single_remark_on_suppressed(struct hl_report *report, const char *kind);

/* "Held at the peak: 1.2 MiB". To be freed. */
char *hl_single_heading(const struct hl_process *view, enum hl_cost cost);
struct hl_figure hl_single_figure(const struct hl_process *view, enum hl_cost cost, int64_t value);

static inline void hl_single_notes(struct hl_report *report, struct hl_string_list *notes)
{
	hl_words_notes(report, hl_single_view(report), notes);
}

#endif
