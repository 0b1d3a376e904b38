/* sources.h: the lines of the program's source files around those that its stacks pass through. */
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

/* What the processes of a page tell about their sources. */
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
