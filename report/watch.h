/* watch.h: --watch: shows a running process again and again, until it ends or the user quits. */
#ifndef HL_REPORT_WATCH_H
#define HL_REPORT_WATCH_H

#include "report/analyse/view/report.h"

/* The report is open. On failure the causes are in its run.diagnostics. */
int hl_watch(struct hl_report *report, const struct hl_string_list *inputs, uint64_t interval_ns);

#endif
