/* run.h: the parts of the text report that are about the whole run, and so see the report. */
#ifndef HL_WRITE_TEXT_RUN_H
#define HL_WRITE_TEXT_RUN_H

#include "report/analyse/view/open.h"
#include "report/write/text/text.h"

/* The summary of several processes, and why the heaviest rank is heavy. */
void hl_text_write_job(struct hl_printer *out, struct hl_report *report);
/* Lists the runs, if the report has several. */
void hl_text_write_runs(struct hl_printer *out, const struct hl_run *run);
/* With an old run: the processes whose peak changed most. */
void hl_text_write_pairs(struct hl_printer *out, const struct hl_report *report);
/* Lists the processes that grow. Returns the fastest, or else the main subject. */
struct hl_subject *hl_text_write_growers(struct hl_printer *out, struct hl_report *report);
void hl_text_write_budgets(struct hl_printer *out, const struct hl_report *report);

/* "pid 7", or the path of an import. To be freed. */
char *hl_text_name_process(const struct hl_process *process);
/* Tells the user how to get the details of one process. */
const char *hl_text_way_to_select(const struct hl_report *report);

#endif
