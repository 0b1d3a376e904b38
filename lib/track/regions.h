/* regions.h: the address ranges of the allocator, of the largest live heap blocks, and of the blocks of each
 * shared space. time/residency.h asks the kernel which of their pages are resident.
 *
 * A change never waits for the lock, whose holder a garbage collector may have stopped or a signal handler
 * interrupted. It goes to a queue, which the next holder applies. Threads: any. Signals: safe. */
#ifndef HL_TRACK_REGIONS_H
#define HL_TRACK_REGIONS_H

#include "base/lock.h"
#include "base/ranges.h"
#include "common/format/space.h"
#include "common/sys/compiler.h"

extern HL_HIDDEN struct hl_regions {
	struct hl_lock lock;
	/* The allocator's mappings, without the program break. No hook sees glibc unmap an arena's heap, so
	 * an address that is also in another set belongs to that set. */
	struct hl_ranges allocator;
	struct hl_ranges blocks;
	struct hl_ranges spaces[HL_SPACE_COUNT]; /* the live blocks of each shared space: see spaces.h */
	uint64_t clock;
	bool has_gaps; /* some change was lost */
	bool is_held_for_fork;
} hl_regions;

/* Around a fork, changes go to the queue, so that the child copies consistent sets. The child's call applies
 * the changes that were queued by then, and may be repeated. */
void hl_regions_before_fork(void);
void hl_regions_after_fork_in_parent(void);
void hl_regions_after_fork_in_child(void);

/* For a new profile. A forked child keeps its parent's sets. If a fork without handlers caught them in
 * mid-change, they are emptied, and the result is false. */
bool hl_regions_inherit(void);

/* An unmapping is recorded after it has succeeded, when another thread may have mapped the same addresses
 * again. So it takes a stamp before, and spares the ranges that have a later one. */
static inline uint64_t hl_regions_stamp(void)
{
	return __atomic_add_fetch(&hl_regions.clock, 1, __ATOMIC_SEQ_CST);
}

/* Either range may be empty. `added` gets its stamp when the change is submitted. */
struct hl_region_change {
	void (*apply)(const struct hl_region_change *change); /* called with the lock held */
	struct hl_ranges *set;                                /* one of hl_regions */
	struct hl_range removed, added;
	size_t requested; /* the size that the program asked for, in a shared space */
};

/* False if the change is lost, because the queue is full. */
bool hl_regions_submit(struct hl_region_change *change);

/* Locks the sets for reading, and applies the queued changes. It does not wait. */
bool hl_regions_try_lock(void);
void hl_regions_unlock(void);

/* Records a mapping call of the allocator. It may be called before the library has started. */
void hl_regions_move_allocator(struct hl_range removed, struct hl_range added);

/* Adds the glibc arena that holds the block. Call it for each block that needs a new shadow leaf, and each
 * large one. */
void hl_regions_note_arena(const void *block);
/* False for a range of `allocator` that was a heap of a glibc arena, and has been unmapped. */
bool hl_regions_is_current(const struct hl_range *range);

/* For each large block. Remove it before the real free. `is_mallocs` is false for another allocator's. */
void hl_regions_add_block(const void *block, size_t size, bool is_mallocs);
void hl_regions_remove_block(const void *block, size_t size, bool is_mallocs);

#endif
