/* spaces.h: the cells, live blocks and peak of each space other than the heap (common/format/space.h).
 *
 * The heap has cells for each thread (cells.h), because malloc must be fast. Any other space is a shared
 * space: all threads share its cells, and its blocks are address ranges in regions.h, whose lock orders the
 * changes. A hook calls hl_space_submit. Peaks, moments and inheritance across fork follow from the space's
 * row. Threads: any. Signals: safe. Failure: a block that cannot be stored sets the row's lost_flag. */
#ifndef HL_TRACK_SPACES_H
#define HL_TRACK_SPACES_H

#include "track/regions.h"
#include "unwind/stack.h"

/* The `kind` of a range in HL_SPACE_MAPPINGS, by which time/residency.h divides RSS. */
enum hl_mapping_kind {
	HL_MAPPING_PRIVATE,
	HL_MAPPING_SHARED, /* anonymous, System V, or a file of tmpfs: what the kernel counts as RssShmem */
	HL_MAPPING_STACK,
	HL_MAPPING_FILE,
	HL_MAPPING_HUGE,      /* hugetlb pages, which RSS leaves out */
	HL_MAPPING_AS_BEFORE, /* for mremap: the kind of the removed range */
};

/* Call it first in a forked child. Until the reset, changes spare the cells, which are still the parent's. */
void hl_spaces_leave_parent(void);

/* For a new profile. A forked child charges the blocks that it inherits to one cell in each space. */
void hl_spaces_reset(void);

/* Records one call of the program, and charges change.added to the stack `level`, which is NULL if unknown.
 * change.apply is hl_space_apply, or a function that completes the change from the blocks in change->set and
 * then calls hl_space_apply. */
void hl_space_submit(enum hl_space space, struct hl_region_change change, struct hl_level *level);
void hl_space_apply(const struct hl_region_change *change);

/* For a space that keeps no ranges in regions.h, and whose blocks all have one size. The first two need
 * hl_storage_lock, and return NULL for lack of room. `model` is a cell of any shared space, whose stack the
 * result has. */
struct hl_cell *hl_space_cell(enum hl_space space, struct hl_level *level, size_t size);
struct hl_cell *hl_space_cell_like(enum hl_space space, const struct hl_cell *model);
/* Needs the lock of the regions. `count` is negative for blocks that go. */
void hl_space_add_blocks(enum hl_space space, struct hl_cell *cell, int64_t count, size_t size);
/* After hl_spaces_reset: charges what a forked child inherits to a new cell. NULL for lack of room. */
struct hl_cell *hl_space_inherit_blocks(enum hl_space space, uint64_t count, size_t size);
void hl_space_note_loss(enum hl_space space);

/* These three are for a space that keeps its blocks by itself, and orders its own changes. */

/* The value that `known` has for the stack, or for its shortened form if the quota asks for that. `make`
 * gives the value of a new one, with hl_storage_lock held. 0 if there is no room. */
typedef uint64_t hl_stack_value_maker(enum hl_space space, uint32_t node);
uint64_t hl_space_find_stack(enum hl_space space, struct hl_map *known, struct hl_level *level, size_t size,
                             hl_stack_value_maker *make);
/* `group` is as in struct hl_grouping. NULL if there is no room. Hold hl_storage_lock. */
struct hl_cell *hl_space_add_cell(enum hl_space space, uint32_t node, uint32_t group);
void hl_space_change_live(enum hl_space space, struct hl_cell *cell, int64_t bytes, int blocks);

/* The live bytes, and their maximum since the previous hl_space_take_highest. -1 if the space is not
 * recorded. */
int64_t hl_space_bytes(enum hl_space space);
int64_t hl_space_take_highest(enum hl_space space);

/* Iterates over the cells of any space, the heap included, by rising id. Start with *id = 0. False after the
 * last cell. Hold hl_storage_lock. */
bool hl_space_next_cell(enum hl_space space, uint32_t *id, struct hl_cell *cell);
/* Where the cell with such an id is. */
const struct hl_cell *hl_space_cell_at(enum hl_space space, uint32_t id);

#endif
