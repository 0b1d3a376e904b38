/* cells.h: the heap's counters for each (thread, tag, stack). They live in the profile.
 *
 * A cell has an owner, whose thread changes it without atomics. Other threads count their frees atomically in
 * a second cell, the remote part, so they never touch the owner's cache line. Ids come in groups of 16, and a
 * directory has each group's address and owner: a free finds its cell in one load. Threads: any. */
#ifndef HL_TRACK_CELLS_H
#define HL_TRACK_CELLS_H

#include "store/chunks.h"
#include "track/peak.h"
#include "track/stack_usage.h"
#include "track/tags.h"

enum { HL_GROUP_SIZE = 16 };

/* Roughly what a cell costs of the quota, in all tables together. */
enum { HL_CELL_BYTES = sizeof(struct hl_cell) + 48 };

/* The cells of one thread entry: of one thread, or of threads of one name that ran one after another. */
struct hl_cell_owner {
	struct hl_map cell_by_hash, tag_by_hash;
	struct hl_map late_cells; /* the cells that were added once the quota was short */
	struct hl_tag root_tag;
	struct hl_cell *totals;      /* only with sampling */
	struct hl_chunk_table table; /* of its newest chunk. Its count is the last id, since ids have gaps */
	uint32_t cell_count;
	uint32_t thread_id;
	struct hl_thread_entry *entry;
	struct hl_stack_usage stack_usage;
	struct hl_cell_owner *next_idle;
	uint64_t name_hash;
	bool was_left; /* a thread has moved on from it, and its costs are still here */
};

struct hl_cell_group {
	struct hl_cell *cells;             /* NULL if the ids are those of an ancestor process */
	const struct hl_cell_owner *owner; /* NULL if all threads share them */
	struct hl_cell **remotes;
	size_t count; /* of cells in use */
};

extern HL_HIDDEN struct hl_cell_state {
	struct hl_cell_group *groups;
	uint32_t unrecorded;    /* the shared cell for allocations whose stack could not be stored */
	struct hl_cell *totals; /* with sampling: counts the calls that have no owner */
} hl_cells;

/* For a new profile. A forked child's ids continue after its parent's, which are still in the shadow
 * table. */
bool hl_cells_reset(void);

/* The key in cell_by_hash for the stack with this hash, under the thread's current tag. */
HL_INLINE uint64_t hl_cells_key(const struct hl_thread *thread, uint64_t hash)
{
	return hash ^ (uintptr_t)thread->tag;
}

/* These three need hl_storage_lock. They return 0 or NULL if there is no room, or if `node` is 0. */
uint32_t hl_cells_add(struct hl_cell_owner *owner, const struct hl_tag *tag, uint32_t node);
uint32_t hl_cells_add_shared(uint32_t node);
struct hl_cell *hl_cells_add_totals(struct hl_cell_owner *owner);

/* How many cells have a tag. */
uint32_t hl_cells_tagged_count(void);

/* These three work from any thread, even inside an interrupted hook. hl_cells_charge_shared is for cells that
 * have no owner. */
void hl_cells_charge_shared(struct hl_cell *cell, size_t size, size_t requested);
struct hl_cell *hl_cells_remote_part(uint32_t id);
void hl_cells_release_remotely(struct hl_cell *part, size_t size, uint32_t blocks);

HL_INLINE const struct hl_cell_group *hl_cells_group(uint32_t id)
{
	return &HL_ACQUIRE(hl_cells.groups)[id / HL_GROUP_SIZE];
}

HL_INLINE bool hl_cells_are_shared(const struct hl_cell_group *group)
{
	return group->cells && !group->owner;
}

HL_INLINE struct hl_cell *hl_cells_in(const struct hl_cell_group *group, uint32_t id)
{
	return &group->cells[id % HL_GROUP_SIZE];
}

HL_INLINE struct hl_cell *hl_cells_at(uint32_t id)
{
	return hl_cells_in(hl_cells_group(id), id);
}

/* The cell's counters plus those of its remote part. */
struct hl_cell hl_cells_whole(uint32_t id);

/* The cell that holds the block of a shadow entry which may be wrong, or 0. Hold hl_storage_lock. */
uint32_t hl_cells_checked_id(uint32_t entry);

/* As hl_space_next_cell, for the heap. Gives whole cells. */
bool hl_cells_next(uint32_t *id, struct hl_cell *cell);

/* A cell is four pairs of words. Each pair changes in one store, so a kill cannot part bytes from blocks. */
enum { HL_PAIR_ALLOCATED, HL_PAIR_REQUESTED, HL_PAIR_LIVE, HL_PAIR_AT_PEAK };
#define HL_ONE_BLOCK ((uint64_t)1 << 32)

/* Call it before a cell changes. If there was a new peak since its last change, the live figures are still
 * those at that peak, and are saved. */
HL_INLINE void hl_cell_keep_peak_of(struct hl_cell *cell, uint32_t epoch)
{
	if (HL_UNLIKELY(cell->epoch != epoch)) {
		((hl_pair *)cell)[HL_PAIR_AT_PEAK] =
			(hl_pair){ cell->live_bytes, cell->live_blocks * HL_ONE_BLOCK | epoch };
		HL_KEEP_ORDER();
	}
}

HL_INLINE void hl_cell_keep_peak(struct hl_cell *cell)
{
	hl_cell_keep_peak_of(cell, HL_LOAD(hl_peak.epoch));
}

/* { first, 0 } in a vector register. Adding constants to it takes fewer instructions than building each
 * pair. */
HL_INLINE hl_pair hl_pair_of_first(uint64_t first)
{
	hl_pair pair = { first, 0 };

#ifdef __x86_64__
	__asm__("" : "+x"(pair));
#endif
	return pair;
}

/* Changes the cumulative counters, but not the live ones. hl_cells_charge_shared does the same atomically,
 * and sampling.c for estimates. `bytes` is hl_pair_of_first(size). */
HL_INLINE void hl_cell_count_alloc(struct hl_cell *cell, hl_pair bytes, size_t requested)
{
	((hl_pair *)cell)[HL_PAIR_ALLOCATED] += (hl_pair){ bytes[1], bytes[0] } + (hl_pair){ 1, 0 };
	cell->requested_bytes += requested;
	HL_KEEP_ORDER();
}

HL_INLINE void hl_cell_charge(struct hl_cell *cell, size_t size, size_t requested)
{
	hl_pair bytes = hl_pair_of_first(size);

	hl_cell_keep_peak(cell);
	hl_cell_count_alloc(cell, bytes, requested);
	((hl_pair *)cell)[HL_PAIR_LIVE] += bytes + (hl_pair){ 0, HL_ONE_BLOCK };
}

HL_INLINE void hl_cell_release(struct hl_cell *cell, size_t size, bool is_temporary)
{
	hl_cell_keep_peak(cell);
	((hl_pair *)cell)[HL_PAIR_LIVE] -= hl_pair_of_first(size) + (hl_pair){ 0, HL_ONE_BLOCK };
	HL_KEEP_ORDER();
	cell->temporary += is_temporary;
}

#endif
