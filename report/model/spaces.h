/* spaces.h: what users see of each space, or kind of memory. common/format/space.h has the list, and where a
 * profile stores each. The heap is the subject of a report, and the other spaces are shown beside it. */
#ifndef HL_MODEL_SPACES_H
#define HL_MODEL_SPACES_H

#include "common/format/space.h"

static const struct hl_space_row {
	const char *id;        /* in the page's data and its links */
	const char *sites_key; /* in the JSON, as are recorded_key and growth_key */
	const char *recorded_key, *growth_key;
	const char *noun, *title;     /* in a sentence, and as a heading or a sentence's start */
	const char *verb;             /* for its bytes, in place of "Held" */
	const char *section, *suffix; /* headings in the text: of its section, and the end of one on growth */
	const char *calls_title, *hint; /* in the page */
	const char *group_title; /* in the page, over the labels of groups.h; NULL if it has no groups */
	const char *end_id, *calls_id; /* in the page's links, for its tables of what is left and of calls */
	const char *lost;              /* the caveat if some of its blocks are missing */
	bool counts_pages;             /* its counts are of pages, and are not shown as blocks or calls */
} hl_space_rows[HL_SPACE_COUNT] = {
	[HL_SPACE_HEAP] = { "heap", "sites", .suffix = "" },
	[HL_SPACE_MAPPINGS] = {
		.id = "mappings",
		.sites_key = "mmap_sites",
		.recorded_key = "mmap_recorded",
		.growth_key = "mmap",
		.noun = "mappings",
		.title = "Mappings",
		.verb = "Mapped",
		.section = "Mapped with mmap, outside the heap",
		.suffix = ", mapped with mmap",
		.calls_title = "Calls of mmap",
		.hint = "Address space outside the heap, whether it was touched or not.",
		.group_title = "Kind",
		.end_id = "mapped-at-end",
		.calls_id = "mapping-calls",
		.lost = "Some calls of mmap or munmap were not recorded, so the figures of mappings may be off.",
	},
	[HL_SPACE_POOLS] = {
		.id = "pools",
		.sites_key = "pool_sites",
		.recorded_key = "pools_recorded",
		.growth_key = "pools",
		.noun = "pools",
		.title = "Pools",
		.verb = "Pooled",
		.section = "In the program's own pools",
		.suffix = ", in pools",
		.calls_title = "Allocations from pools",
		.hint = "Blocks that the program handed out from memory that is counted elsewhere.",
		.group_title = "Pool",
		.end_id = "pooled-at-end",
		.calls_id = "pool-calls",
		.lost = "Some blocks of the program's pools were not recorded, so their figures may be off.",
	},
	[HL_SPACE_PAGES] = {
		.id = "pages",
		.sites_key = "page_sites",
		.recorded_key = "pages_recorded",
		.growth_key = "pages",
		.noun = "pages outside the heap",
		.title = "Pages",
		.verb = "Resident",
		.section = "Resident outside the heap, estimated",
		.suffix = ", outside the heap, estimated",
		.calls_title = "Pages that became resident",
		.hint = "An estimate: resident pages outside the heap, by the code that was running while they grew.",
		.end_id = "pages-at-end",
		.calls_id = "page-growths",
		.lost = "Some resident pages outside the heap were not charged to any code.",
		.counts_pages = true,
	},
};

/* Loops over the spaces other than the heap start here. */
#define HL_SPACE_AFTER_HEAP (HL_SPACE_HEAP + 1)

#endif
