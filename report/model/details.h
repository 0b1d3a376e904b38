/* details.h: what a profile adds to a record: the costs of each stack, the timeline and the sizes. */
#ifndef HL_MODEL_DETAILS_H
#define HL_MODEL_DETAILS_H

#include "common/profile.h"
#include "report/model/history.h"
#include "report/util/error.h"
#include "report/util/set.h"

/* How to get better names for a binary. */
struct hl_advice {
	const char *module, *text; /* interned in the strings of the report's hl_stacks */
};

struct hl_details {
	struct hl_set sites; /* of struct hl_site, by their node in the report's hl_stacks */
	struct hl_costs total;
	/* The program's own mmap calls, as sites whose peak is that of all mappings. NULL if not recorded. */
	struct hl_details *mappings;
	struct hl_history history; /* empty unless it was asked for */
	struct hl_residency residency[HL_RESIDENCY_COUNT];
	struct hl_notes suppressions; /* texts that the program embeds, each of any number of lines */
	HL_ARRAY(struct hl_advice) advice;
	HL_ARRAY(struct hl_point) timeline;
	int64_t sizes[HL_SIZE_BUCKETS]; /* calls for each bucket of requested sizes */
	struct hl_notes notes;          /* why names are missing */
};

struct hl_details *hl_details_new(void);
/* Takes NULL too. */
void hl_details_free(struct hl_details *details);
void hl_details_add(struct hl_details *details, uint32_t node, const struct hl_costs *costs);

/* `index` counts from 0. */
static inline const struct hl_site *hl_details_site(const struct hl_details *details, size_t index)
{
	return hl_set_at(&details->sites, index + 1);
}

#endif
