/* regions.h: whose addresses are whose: the allocator's, the largest live blocks', and the program's own
 * mappings'. residency.h asks the kernel about them. Threads: any. */
#ifndef HL_TRACK_REGIONS_H
#define HL_TRACK_REGIONS_H

#include "base/compiler.h"
#include "base/lock.h"
#include "base/ranges.h"

extern HL_HIDDEN struct hl_regions {
	struct hl_lock lock;
	/* Without its program break. glibc's arenas are seen to come but not to go, so the others go first.
	 */
	struct hl_ranges allocator;
	struct hl_ranges blocks;
	struct hl_ranges mappings; /* mappings.h's */
	uint64_t clock;
} hl_regions;

/* For a new profile. A forked child keeps its parent's, unless the fork caught them changing: then false. */
bool hl_regions_inherit(void);

/* An unmapping is recorded after it has succeeded, when another thread may have mapped the same addresses
 * again. So it takes a stamp before, and spares the ranges that have a later one. */
static inline uint64_t hl_regions_stamp(void)
{
	return HL_ATOMIC_ADD(hl_regions.clock, 1);
}

/* The allocator has mapped `added` and unmapped `removed`, either of which may be empty. Without `may_wait`
 * it can be called before the library has started. */
void hl_regions_move_allocator(struct hl_range removed, struct hl_range added, bool may_wait);

/* For the first block in some neighbourhood, and for each large one. */
void hl_regions_note_arena(const void *block);

/* For each large block. Remove it before the real free. */
void hl_regions_add_block(const void *block, size_t size);
void hl_regions_remove_block(const void *block, size_t size);

#endif
