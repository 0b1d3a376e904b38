/* mappings.h: the blocks of HL_SPACE_MAPPINGS, which the program makes with mmap, mremap and sbrk.
 * Threads: any. Signals: safe. */
#ifndef HL_TRACK_MAPPINGS_H
#define HL_TRACK_MAPPINGS_H

#include "track/spaces.h"

/* The `kind` of a mapping's range, by which time/residency.h divides RSS. */
enum hl_mapping_kind {
	HL_MAPPING_PRIVATE,
	HL_MAPPING_SHARED,
	HL_MAPPING_STACK,
	HL_MAPPING_FILE,      /* also hugetlb pages, which RSS leaves out */
	HL_MAPPING_AS_BEFORE, /* for mremap: the kind of the removed range */
};

/* Records one call. Either range may be empty. `removed` has the hl_regions_stamp from before the call.
 * `level` is the caller's stack, just captured, or NULL. */
void hl_mappings_move(struct hl_range removed, struct hl_range added, size_t requested,
                      struct hl_level *level);

#endif
