/* mappings.h: charges the program's own mappings to their stacks, apart from the heap. Each comes with a
 * system call, so all threads share the cells, under a lock. Threads: any. */
#ifndef HL_TRACK_MAPPINGS_H
#define HL_TRACK_MAPPINGS_H

#include "track/regions.h"
#include "unwind/stack.h"

/* Of a range. A file's kind is also for pages that RSS leaves out. The last asks for that of the removed
 * range. */
enum hl_mapping_kind {
	HL_MAPPING_PRIVATE,
	HL_MAPPING_SHARED,
	HL_MAPPING_STACK,
	HL_MAPPING_FILE,
	HL_MAPPING_AS_BEFORE
};

/* The first thing in a forked child. */
void hl_mappings_leave_parent(void);

/* For a new profile. */
void hl_mappings_reset(void);

/* One call's effect. Either range may be empty; `removed` has the stamp from before the call. `level` is the
 * caller's, just captured, or NULL. */
void hl_mappings_move(struct hl_range removed, struct hl_range added, size_t requested,
                      struct hl_level *level);

/* Bytes now, and the most since the last such call. Both are -1 if mappings are not recorded. */
int64_t hl_mappings_bytes(void);
int64_t hl_mappings_take_highest(void);

/* Ids start at 1; NULL past the last. Hold hl_storage_lock. */
const struct hl_cell *hl_mappings_cell(uint32_t id);

#endif
