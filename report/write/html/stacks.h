/* stacks.h: the sites of one space, pruned to fit the room that the page has for them. */
#ifndef HL_WRITE_HTML_STACKS_H
#define HL_WRITE_HTML_STACKS_H

#include "report/model/site_table.h"
#include "report/write/html/names.h"

struct hl_html_sites {
	const struct hl_stacks *stacks;
	const struct hl_site_table *table;
	const struct hl_history *history;
	size_t room; /* counts the nodes, sites and changes that are written */
};

/* As members of a block. Returns how many stacks were cut short for room. */
size_t hl_html_write_stacks(const struct hl_html_sites *sites, struct hl_html_names *names,
                            struct hl_emitter *out);

#endif
