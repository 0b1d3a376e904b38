/* process.h: all that the page shows of one process, or of one sum or difference. */
#ifndef HL_WRITE_HTML_PROCESS_H
#define HL_WRITE_HTML_PROCESS_H

#include "report/analyse/view/report.h"
#include "report/write/html/names.h"

struct hl_html_wishes {
	size_t room;  /* as in stacks.h */
	bool globals; /* look for them, even without --globals */
};

/* As members of a block. Returns how many stacks were cut short for room. */
size_t hl_html_write_process(struct hl_report *report, const struct hl_view *view,
                             struct hl_html_wishes wishes, struct hl_html_names *names,
                             struct hl_emitter *out);

#endif
