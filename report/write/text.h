/* text.h: the parts of the text report. */
#ifndef HL_WRITE_TEXT_H
#define HL_WRITE_TEXT_H

#include "report/analyse/blame.h"
#include "report/analyse/report.h"

#include <stdio.h>

/* The summary of several processes, and why the heaviest rank is heavy. */
void hl_text_write_job(struct hl_report *report, FILE *out);

/* The totals of a process and its costliest places. `brief` keeps to the peak. */
void hl_text_write_process(struct hl_report *report, struct hl_process *process, bool brief, FILE *out);

/* `figures` and the place on one line, and its callers below. */
void hl_text_write_row(const struct hl_blame_row *row, const char *figures, FILE *out);
/* The line for the places that have no row, if there are any. */
void hl_text_write_others(const struct hl_ranking *ranking, const char *figures, FILE *out);

#endif
