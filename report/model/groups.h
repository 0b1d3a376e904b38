/* groups.h: what sets a site outside the heap apart, besides its stack: the kind of its mappings, or the name
 * of its pools. */
#ifndef HL_MODEL_GROUPS_H
#define HL_MODEL_GROUPS_H

#include "common/format/profile.h"

/* It has no padding, so it can be the key of a set. */
struct hl_group {
	const char *pool; /* interned, and the program's own text. NULL for pools that have no name */
	uint64_t mapping; /* an enum hl_mapping_group, or 0 for pools */
};

static const struct {
	const char *key, *label; /* in the JSON, and for people */
} hl_mapping_group_rows[HL_MAPPING_GROUPS + 1] = {
	[HL_MAPPED_PRIVATE] = { "anonymous", "anonymous" },
	[HL_MAPPED_SHARED] = { "shared", "shared memory" },
	[HL_MAPPED_FILE] = { "file", "file" },
	[HL_MAPPED_HUGE] = { "hugetlb", "huge pages" },
};

/* Not escaped. */
static inline const char *hl_group_label(const struct hl_group *group)
{
	if (group->mapping)
		return hl_mapping_group_rows[group->mapping].label;
	return group->pool ? group->pool : "(unnamed)";
}

#endif
