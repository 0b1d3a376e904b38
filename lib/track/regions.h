/* regions.h: whose addresses are whose: the allocator's, the largest live blocks', and the program's own
 * mappings'. residency.h asks the kernel about them.
 *
 * No change waits for the lock, whose holder a collector may have stopped or a signal handler interrupted. It
 * is left in a queue, for whoever has the lock next. Threads: any. Signals: safe. */
#ifndef HL_TRACK_REGIONS_H
#define HL_TRACK_REGIONS_H

#include "base/compiler.h"
#include "base/lock.h"
#include "base/ranges.h"
#include "common/format/space.h"

extern HL_HIDDEN struct hl_regions {
	struct hl_lock lock;
	/* Without its program break. glibc's arenas are seen to come but not to go, so the others go first.
	 */
	struct hl_ranges allocator;
	struct hl_ranges blocks;
	struct hl_ranges spaces[HL_SPACE_COUNT]; /* the live blocks of each shared space: see spaces.h */
	uint64_t clock;
	bool has_gaps; /* some change was lost */
	bool is_held_for_fork;
} hl_regions;

/* Between the first and one of the others, changes go to the queue, so that a fork copies whole sets. The
 * child's call applies the changes that were queued by then, and may be repeated. */
void hl_regions_before_fork(void);
void hl_regions_after_fork_in_parent(void);
void hl_regions_after_fork_in_child(void);

/* For a new profile. A forked child keeps its parent's sets, unless a fork that ran no handlers caught them
 * changing: then false. */
bool hl_regions_inherit(void);

/* An unmapping is recorded after it has succeeded, when another thread may have mapped the same addresses
 * again. So it takes a stamp before, and spares the ranges that have a later one. */
static inline uint64_t hl_regions_stamp(void)
{
	return __atomic_add_fetch(&hl_regions.clock, 1, __ATOMIC_SEQ_CST);
}

/* Either range may be empty. `added` gets its stamp when the change is submitted. */
struct hl_region_change {
	void (*apply)(const struct hl_region_change *change); /* with the lock */
	struct hl_range removed, added;
	size_t requested; /* `requested` and `space` are for spaces.h */
	enum hl_space space;
};

/* False if it is lost, because the queue is full. */
bool hl_regions_submit(struct hl_region_change *change);

/* To read the sets, with all changes so far. It does not wait. */
bool hl_regions_try_lock(void);
void hl_regions_unlock(void);

/* It may be called before the library has started. */
void hl_regions_move_allocator(struct hl_range removed, struct hl_range added);

/* For the first block in some neighbourhood, and for each large one. */
void hl_regions_note_arena(const void *block);
/* False for a range of the allocator that was a heap of glibc's, and is gone. */
bool hl_regions_is_current(const struct hl_range *range);

/* For each large block. Remove it before the real free. */
void hl_regions_add_block(const void *block, size_t size);
void hl_regions_remove_block(const void *block, size_t size);

#endif
