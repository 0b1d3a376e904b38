/* blocks.h: charges a block to its stack's cell, and releases it again. This is the hot path of a full
 * profile. Sizes are usable sizes. Threads: any. `thread` is the caller's, with its hook guard held. Where it
 * may be NULL, that means that the thread has no state, or was interrupted while it used it. */
#ifndef HL_TRACK_BLOCKS_H
#define HL_TRACK_BLOCKS_H

#include "python/stack.h"
#include "track/cells.h"
#include "track/count.h"
#include "track/histograms.h"
#include "track/regions.h"
#include "track/shadow.h"
#include "track/stacks/cell_lookup.h"
#include "track/time/timeline.h"

struct hl_live_block {
	const void *address;
	size_t size;
	uint64_t key; /* in the shadow table */
};

/* With its header, even glibc's smallest block is far enough from the next for an ordinary shadow entry. */
HL_INLINE struct hl_live_block hl_block_of(const void *address, size_t size, bool is_glibc)
{
	return (struct hl_live_block){ address, size,
		                       hl_shadow_key(address, is_glibc ? size | HL_SHADOW_ORDINARY : size) };
}

/* Whether the block is not malloc's, and so has no header of glibc's whatever malloc is. */
HL_INLINE bool hl_block_is_sized(struct hl_live_block block)
{
	return block.key - HL_SHADOW_SIZED < HL_SHADOW_TINIES - HL_SHADOW_SIZED;
}

/* Marks a library's link_map, so that its free drops the library's unwind rules. That catches every way of
 * unloading, also glibc's own, which no wrapper of dlclose would see. False for lack of memory. */
bool hl_blocks_watch(const struct link_map *map);

/* Charges a block that has no cell of the thread's own: to the thread's `shared_cell`, or else to the cell
 * for blocks without a stack. `thread` may be NULL. */
void hl_blocks_charge_unrecorded(struct hl_thread *thread, struct hl_live_block block, size_t requested);

/* Releases a block whose cell is another thread's, shared, or unknown. `thread` may be NULL. */
void hl_blocks_release_other(struct hl_thread *thread, const void *address, size_t size, uint32_t entry);

/* Marks a block that is not counted, so that its free is not counted either. */
void hl_blocks_ignore(struct hl_live_block block);

/* Notes that a block was allocated or freed behind the hooks' back. */
void hl_blocks_note_unseen(void);

/* The slow work: a new peak, the clock, and all that is due by it. */
void hl_blocks_slow_work(struct hl_thread *thread);

/* For the free of a watched link_map. Returns the entry without its mark. */
uint32_t hl_blocks_unwatch(const void *address, uint32_t entry);

/* hl_blocks_count_down, hl_blocks_charge_cell and hl_blocks_release_own return false if the caller must then
 * call hl_blocks_slow_work. The two that change a cell end an update that the caller has begun (peak.h). */

HL_INLINE bool hl_blocks_count_down(struct hl_thread *thread, size_t size)
{
	thread->countdown -= (int64_t)size + HL_TICK_BYTES_PER_CALL;
	return thread->countdown >= 0;
}

HL_INLINE bool hl_blocks_charge_cell(struct hl_thread *thread, struct hl_cell *cell, size_t size,
                                     size_t requested)
{
	hl_cell_charge(cell, size, requested);
	bool is_within_limit = hl_count_alloc(thread, size);
	hl_peak_end_update(thread);
	return HL_LIKELY(hl_blocks_count_down(thread, size)) && HL_LIKELY(is_within_limit);
}

/* For a cell of the thread's own. */
HL_INLINE bool hl_blocks_release_own(struct hl_thread *thread, struct hl_cell *cell, const void *address,
                                     size_t size)
{
	hl_cell_release(cell, size, address == thread->last_block);
	hl_count_free(thread, size);
	hl_peak_end_update(thread);
	return hl_blocks_count_down(thread, size);
}

/* The thread's cell for the stack with this hash, in its current tag. 0 if it has none yet. */
HL_INLINE uint32_t hl_blocks_known_cell(const struct hl_thread *thread, uint64_t hash)
{
	return (uint32_t)hl_map_table_get(thread->cells, thread->cells->mask, hl_cells_key(thread, hash));
}

/* The signature of the hook's stack in the thread's current tag, or NULL. Its value is the cell. */
HL_INLINE const struct hl_signature *hl_blocks_signature(struct hl_thread *thread,
                                                         const struct hl_hook_frame *hook)
{
	return hl_signatures_find(&thread->stack.signatures, hl_stack_key(&thread->stack, hook, thread->tag),
	                          hook);
}

/* Takes the stack, and finds or makes its cell. Without `is_general` it is a plain walk, which may get a
 * signature. 0 if the stack has no cell of the thread's own. */
HL_INLINE uint32_t hl_blocks_walk_to_cell(struct hl_thread *thread, size_t requested,
                                          const struct hl_hook_frame *hook, bool is_general)
{
	struct hl_level *top = (is_general ? hl_capture : hl_stack_capture)(&thread->stack, hook);

	HL_COUNT_FOR_TESTS("walk");
	if (HL_UNLIKELY(!top))
		return 0;
	uint32_t id = hl_blocks_known_cell(thread, top->hash);
	if (HL_UNLIKELY(!id))
		return hl_cell_lookup_add(thread, top, requested);
	if (!is_general)
		hl_stack_offer(&thread->stack, hook, thread->tag, id);
	return id;
}

/* The block's shadow entry, or NULL for lack of memory. */
HL_INLINE uint32_t *hl_blocks_make_entry(struct hl_live_block block)
{
	uint32_t *entry = hl_shadow_find(block.key);

	if (HL_LIKELY(entry))
		return entry;
	if (!hl_block_is_sized(block))
		hl_regions_note_arena(block.address);
	return hl_shadow_add(block.key);
}

/* The part of an allocation that does not depend on its stack. */
HL_INLINE void hl_blocks_note_new(struct hl_thread *thread, struct hl_live_block block, size_t requested)
{
	if (HL_UNLIKELY(block.size >= HL_SHADOW_LARGE)) {
		hl_timeline_before_change(thread);
		hl_regions_add_block(block.address, block.size, !hl_block_is_sized(block));
	}
	thread->last_block = block.address;
	hl_sizes_count(thread, requested);
}

HL_INLINE void hl_blocks_charge(struct hl_thread *thread, struct hl_live_block block, size_t requested,
                                const struct hl_hook_frame *hook, bool is_general)
{
	uint32_t *entry = hl_blocks_make_entry(block);

	__builtin_prefetch(entry, 1);
	hl_blocks_note_new(thread, block, requested);

	const struct hl_signature *known = is_general ? NULL : hl_blocks_signature(thread, hook);
	uint32_t id = known ? known->value : hl_blocks_walk_to_cell(thread, requested, hook, is_general);
	if (HL_UNLIKELY(!id || !entry)) {
		hl_blocks_charge_unrecorded(thread, block, requested);
		return;
	}
	/* The last block here was freed by a function of the allocator's own, such as sdallocx. */
	if (HL_UNLIKELY(*entry & ~HL_SHADOW_WATCHED))
		hl_blocks_note_unseen();
	*entry = id;
	hl_peak_begin_update(thread);
	if (HL_UNLIKELY(!hl_blocks_charge_cell(thread, hl_cells_at(id), block.size, requested)))
		hl_blocks_slow_work(thread);
}

/* The part of a free that comes before the shadow table. `thread` may be NULL. */
HL_INLINE void hl_blocks_note_leaving(struct hl_thread *thread, struct hl_live_block block)
{
	if (HL_UNLIKELY(block.size >= HL_SHADOW_LARGE)) {
		if (thread)
			hl_timeline_before_release(thread, block.size, HL_SPACE_HEAP);
		hl_regions_remove_block(block.address, block.size, !hl_block_is_sized(block));
	}
}

/* Takes the block out of the shadow table, and returns its cell. Call it before the real free or realloc:
 * another thread may get the address at once. `thread` may be NULL. */
HL_INLINE uint32_t hl_blocks_take(struct hl_thread *thread, struct hl_live_block block)
{
	hl_blocks_note_leaving(thread, block);

	uint32_t entry = hl_shadow_take(block.key);
	return HL_UNLIKELY(entry & HL_SHADOW_WATCHED) ? hl_blocks_unwatch(block.address, entry) : entry;
}

/* Undoes hl_blocks_take, for a realloc that failed. */
HL_INLINE void hl_blocks_put_back(struct hl_live_block block, uint32_t held)
{
	uint32_t *entry = hl_shadow_find(block.key);

	if (entry && held)
		*entry = held;
	if (block.size >= HL_SHADOW_LARGE)
		hl_regions_add_block(block.address, block.size, true);
}

/* An unknown block has cell 0, whose group has no owner. */
HL_INLINE void hl_blocks_release(struct hl_thread *thread, struct hl_live_block block, uint32_t entry)
{
	const struct hl_cell_group *group = hl_cells_group(entry);

	if (HL_UNLIKELY(group->owner != thread->owner)) {
		hl_blocks_release_other(thread, block.address, block.size, entry);
		return;
	}
	hl_peak_begin_update(thread);
	if (HL_UNLIKELY(!hl_blocks_release_own(thread, hl_cells_in(group, entry), block.address, block.size)))
		hl_blocks_slow_work(thread);
}

#endif
