/* globals.h: gathers the variables of a process's binaries. */
#ifndef HL_ANALYSE_VIEW_GLOBALS_H
#define HL_ANALYSE_VIEW_GLOBALS_H

#include "report/analyse/view/report.h"

/* The view is of one process, and has data. `globals` starts as all zero. */
void hl_globals_find(struct hl_report *report, const struct hl_view *view, struct hl_globals *globals);

#endif
