/* job.h: the page's list of processes, with their ranks and nodes. */
#ifndef HL_WRITE_HTML_JOB_H
#define HL_WRITE_HTML_JOB_H

#include "report/analyse/view/report.h"
#include "report/write/html/names.h"

/* As a member of a block. A process is known by its index in report->subjects. */
void hl_html_write_job(struct hl_report *report, struct hl_html_names *names, struct hl_emitter *out);

#endif
