/* heaptrack.h: heaptrack's data files, versions 1 to 3. docs/reference/input.md says what becomes of them. */
#ifndef HL_FORMATS_HEAPTRACK_HEAPTRACK_H
#define HL_FORMATS_HEAPTRACK_HEAPTRACK_H

#include "report/formats/heaptrack/event_sums.h"
#include "report/model/importer.h"

#define HL_HEAPTRACK_DIGITS "0123456789abcdef"

extern const struct hl_importer hl_heaptrack_importer;

/* A function, or one that is inlined, at an address. `function` and `file` are indexes of strings. */
struct hl_heaptrack_location {
	uint32_t function, file, line;
};

struct hl_heaptrack_address {
	uint64_t address; /* in the process */
	uint32_t module;
	uint32_t first_location, location_count; /* at least one, innermost first */
};

struct hl_heaptrack_node {
	uint32_t address, parent;
	uint32_t depth; /* with inlined functions */
	uint32_t site;  /* in the sums; 0 if nothing is allocated here */
};

/* The blocks of one size from one stack: heaptrack's "allocation info", to which each event refers. */
struct hl_heaptrack_kind {
	int64_t size, allocs, live;
	uint32_t site;
};

/* What is kept of a file. Each table is indexed by the file's own numbers, which have been checked. So item 0
 * of strings, addresses and nodes stands for none. */
struct hl_heaptrack {
	struct hl_string_list strings; /* NULL for an empty one */
	HL_ARRAY(struct hl_heaptrack_location) locations;
	HL_ARRAY(struct hl_heaptrack_address) addresses;
	HL_ARRAY(struct hl_heaptrack_node) nodes;
	HL_ARRAY(struct hl_heaptrack_kind) kinds;
	struct hl_event_sums sums;
	char *command;
	struct hl_string_list suppressions;
	bool was_attached, is_whole;
};

/* `data` comes all zero, and is to be freed whatever the result. */
int hl_heaptrack_parse(struct hl_stream *stream, struct hl_heaptrack *data, struct hl_diagnostics *warnings,
                       struct hl_error *error);

#endif
