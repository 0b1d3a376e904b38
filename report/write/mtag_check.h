/* mtag_check.h: for the checker of a file of tags, whose input may be a malloc-tag snapshot. */
#ifndef HL_WRITE_MTAG_CHECK_H
#define HL_WRITE_MTAG_CHECK_H

#include "report/analyse/report.h"

/* As hl_view_check_sites. It also refuses the views that a snapshot has no data for. */
int hl_mtag_check_view(struct hl_report *report, const char *kind, struct hl_error *error);

#endif
