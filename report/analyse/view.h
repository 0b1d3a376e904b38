/* view.h: processes as the options show them: at some moment, filtered, with suppressions marked, merged, and
 * less the old run. A view is a copy, so the run's own processes stay as they were recorded. */
#ifndef HL_ANALYSE_VIEW_H
#define HL_ANALYSE_VIEW_H

#include "report/analyse/report.h"

/* What an export of everything holds: the sum with --merge, else each subject. */
struct hl_subject *hl_view_subjects(struct hl_report *report, size_t *count);
/* The one whose details matter most. */
struct hl_subject *hl_view_main_subject(struct hl_report *report);
/* `process` is of report->run. */
struct hl_subject *hl_view_subject_of(struct hl_report *report, const struct hl_process *process);

/* Valid until it is closed. That of the main subject stays, so that all outputs show the same moment. */
const struct hl_process *hl_view_open(struct hl_report *report, struct hl_subject *subject);
void hl_view_close(struct hl_report *report, struct hl_subject *subject);

/* Before any view is opened. Fails if the options ask for a time that the main subject cannot give. */
int hl_view_check_time(struct hl_report *report, struct hl_error *error);
/* Refuses a filter for an input that has no stacks. */
int hl_view_check_filter(struct hl_report *report, struct hl_error *error);

/* Fails, naming the kind of output, unless the main subject has details. */
int hl_view_check_details(struct hl_report *report, const char *kind, struct hl_error *error);

/* For a file of the given kind that holds one view, that of the main subject. Adds a remark on which it is.
 * Fails unless it has details. */
int hl_view_check_single(struct hl_report *report, const char *kind, struct hl_error *error);
/* The same for a file with the costs of sites, which may be estimates. */
int hl_view_check_sites(struct hl_report *report, const char *kind, struct hl_error *error);

#endif
