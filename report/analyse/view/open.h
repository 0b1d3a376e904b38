/* open.h: makes the views (model/view.h) that the options ask for: at some moment, filtered, with
 * suppressions marked, merged, and less the old run, in that order. */
#ifndef HL_ANALYSE_VIEW_OPEN_H
#define HL_ANALYSE_VIEW_OPEN_H

#include "report/analyse/view/report.h"

/* What an export of everything holds: the sum with --merge, else each subject. */
struct hl_subject *hl_view_subjects(struct hl_report *report, size_t *count);
/* The subject that a report leads with: the sum, or else the heaviest process that is no shell. */
struct hl_subject *hl_view_main_subject(struct hl_report *report);
/* `process` is of report->run. */
struct hl_subject *hl_view_subject_of(struct hl_report *report, const struct hl_process *process);

/* Valid until it is closed. The main view stays open, so that all outputs show the same figures. */
const struct hl_view *hl_view_open(struct hl_report *report, struct hl_subject *subject);
const struct hl_view *hl_view_open_main(struct hl_report *report);
void hl_view_close(struct hl_report *report, struct hl_subject *subject);

#endif
