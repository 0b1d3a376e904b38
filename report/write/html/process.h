/* process.h: all that the page shows of one process, or of one sum or difference. */
#ifndef HL_WRITE_HTML_PROCESS_H
#define HL_WRITE_HTML_PROCESS_H

#include "report/analyse/view/report.h"
#include "report/write/html/names.h"

/* As members of a block. `room` is as in stacks.h. `wants_globals` lists the global variables even without
 * --globals. Returns how many stacks were cut short for room. */
size_t hl_html_write_process(struct hl_report *report, const struct hl_view *view, size_t room,
                             bool wants_globals, struct hl_html_names *names, struct hl_emitter *out);

#endif
