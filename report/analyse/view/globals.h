/* globals.h: gathers the variables of a process's binaries. */
#ifndef HL_ANALYSE_VIEW_GLOBALS_H
#define HL_ANALYSE_VIEW_GLOBALS_H

#include "report/analyse/view/report.h"

/* Sets view->details->globals. A filter of modules applies. */
void hl_globals_find(struct hl_report *report, struct hl_process *view);

#endif
