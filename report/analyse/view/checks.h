/* checks.h: refuses, before anything is written, what the inputs cannot show. */
#ifndef HL_ANALYSE_VIEW_CHECKS_H
#define HL_ANALYSE_VIEW_CHECKS_H

#include "report/analyse/view/open.h"

/* Before any view is opened. Fails if the options ask for a time that the main subject cannot give. */
int hl_view_check_time(struct hl_report *report, struct hl_error *error);
/* Refuses a filter for an input that has no stacks. */
int hl_view_check_filter(struct hl_report *report, struct hl_error *error);

/* Fails, naming the kind of output, unless the main subject has a profile. */
int hl_view_check_data(struct hl_report *report, const char *kind, struct hl_error *error);

#endif
