/* sources.h: the source code in the page: the lines on stacks, and a few lines around each. */
#ifndef HL_WRITE_HTML_SOURCES_H
#define HL_WRITE_HTML_SOURCES_H

#include "report/model/process.h"
#include "report/model/view.h"
#include "report/symbols/search.h"
#include "report/write/html/names.h"

struct hl_html_build {
	const char *module;
	uint64_t mtime_ns;
};

/* What decides whether sources may be shown, and whether they are newer than the code that ran. */
struct hl_html_sources {
	bool is_hidden;         /* some process was recorded with info:hidden */
	uint64_t start_unix_ns; /* of the earliest process; 0 if unknown */
	struct hl_set builds;   /* of struct hl_html_build, by the module. The caller makes and clears it */
};

void hl_html_sources_learn(struct hl_html_sources *sources, const struct hl_view *view);

/* As a member of a block. Returns the number of files whose lines were written. */
size_t hl_html_sources_write(const struct hl_html_sources *sources, const struct hl_html_names *names,
                             const struct hl_search *search, struct hl_emitter *out);

#endif
