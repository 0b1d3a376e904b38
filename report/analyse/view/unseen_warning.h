/* unseen_warning.h: says at the head of a report when the heap is only a part of the memory. */
#ifndef HL_ANALYSE_VIEW_UNSEEN_WARNING_H
#define HL_ANALYSE_VIEW_UNSEEN_WARNING_H

#include "report/analyse/view/report.h"

/* Adds to report->warnings. */
void hl_unseen_warn(struct hl_report *report);

#endif
