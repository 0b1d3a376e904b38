/* sized.h: records the blocks of an allocator other than malloc, such as one that is built into a binary.
 * They are heap blocks like any other, but their sizes are kept in the shadow table (track/sized_entries.h).
 * The caller makes the real call, and sees to it that the mappings made in that call count as an allocator's.
 * Threads: any. Signals: safe. */
#ifndef HL_HOOKS_SIZED_H
#define HL_HOOKS_SIZED_H

#include "hooks/sampled.h"
#include "track/sized_entries.h"

struct hl_sized_allocator {
	size_t (*usable_size)(void *block); /* may be NULL. Without a profile, it spares the table */
	bool is_malloc; /* it is malloc's allocator, under other names, so malloc's entries are used */
};

/* The general path. `size` is the usable size. hl_sized_alloc comes after the real call, and hl_sized_free
 * before it. Neither takes NULL for a block. */
void hl_sized_alloc(const struct hl_sized_allocator *allocator, void *block, size_t size, size_t requested,
                    const struct hl_hook_frame *hook);
void hl_sized_free(const struct hl_sized_allocator *allocator, void *block);
/* For a block of which only the bounds are known. The program may have got an aligned address within them. */
void hl_sized_free_within(const struct hl_sized_allocator *allocator, char *start, size_t size);

struct hl_resized {
	void *block; /* NULL if there is no new one */
	size_t size;
	bool keeps_old;
	bool keeps_size; /* the block stayed in place, and is no smaller than it was */
};

/* All of a realloc of a live block. `resize` makes the real call. Returns the new block. */
void *hl_sized_resize(const struct hl_sized_allocator *allocator, void *old, size_t requested,
                      const struct hl_hook_frame *hook, struct hl_resized (*resize)(void *context),
                      void *context);

/* The fast paths of a profile, which are not for an allocator with `is_malloc`. The caller has begun one with
 * hl_call_begin_fast. They release the guard, and return false if they decline. */

/* `id` is the thread's cell for the stack, and `code` that of the block's size. Either may be 0. */
HL_INLINE bool hl_sized_try_alloc(struct hl_thread *thread, uint32_t id, void *block, unsigned code,
                                  size_t requested)
{
	uint32_t *entry = hl_shadow_find_quickly(hl_sized_key(block));
	uint64_t *size_count = hl_sizes_find(thread, requested);

	if (HL_UNLIKELY(!id || !code || !entry || *entry || !size_count || !hl_peak_try_update(thread))) {
		hl_guard_release(thread);
		return false;
	}
	++*size_count;
	thread->last_block = block;
	thread->pooled_blocks++;
	*entry = hl_sized_entry(id, code);
	hl_fast_end(block, thread,
	            hl_blocks_charge_cell(thread, hl_cells_at(id), hl_size_codes.sizes[code], requested));
	return true;
}

HL_INLINE bool hl_sized_try_free(struct hl_thread *thread, void *block)
{
	uint32_t *entry = hl_shadow_find_quickly(hl_sized_key(block)), held = HL_LIKELY(entry) ? *entry : 0;
	uint32_t id = hl_sized_cell_in(held);
	const struct hl_cell_group *group = hl_cells_group(id);
	size_t size = hl_sized_size_in(held);

	if (HL_UNLIKELY(!entry || !size || group->owner != thread->owner || !hl_peak_try_update(thread))) {
		hl_guard_release(thread);
		return false;
	}
	*entry = 0;
	thread->pooled_blocks--;
	hl_fast_end(block, thread, hl_blocks_release_own(thread, hl_cells_in(group, id), block, size));
	return true;
}

/* Those of a sampled profile, for a block that is not picked. */

HL_INLINE bool hl_sized_try_unpicked_alloc(struct hl_thread *thread, void *block, unsigned code,
                                           size_t requested, const struct hl_hook_frame *hook)
{
	uint32_t *entry = hl_shadow_find_quickly(hl_sized_key(block));
	size_t size = hl_size_codes.sizes[code];

	if (HL_UNLIKELY(!code || !entry || *entry ||
	                !hl_sampled_begin_unpicked(thread, block, size, requested, hook))) {
		hl_guard_release(thread);
		return false;
	}
	thread->pooled_blocks++;
	*entry = hl_sized_entry(0, code);
	hl_fast_end(block, thread, hl_blocks_charge_cell(thread, thread->owner->totals, size, requested));
	return true;
}

HL_INLINE bool hl_sized_try_unpicked_free(struct hl_thread *thread, void *block)
{
	uint32_t *entry = hl_shadow_find_quickly(hl_sized_key(block));
	size_t size = HL_LIKELY(entry && !hl_sized_cell_in(*entry)) ? hl_sized_size_in(*entry) : 0;

	if (HL_UNLIKELY(!size || !hl_peak_try_update(thread))) {
		hl_guard_release(thread);
		return false;
	}
	*entry = 0;
	thread->pooled_blocks--;
	hl_fast_end(block, thread, hl_blocks_release_own(thread, thread->owner->totals, block, size));
	return true;
}

/* A realloc, with or without sampling. Before the real call, hl_sized_try_take empties the old block's entry,
 * since another thread may get the address at once. It returns what that held, and keeps the guard unless it
 * declines with 0. Either hl_sized_end_resize or hl_sized_cancel_resize follows. */

HL_INLINE uint32_t hl_sized_try_take(struct hl_thread *thread, void *block, bool is_sampled)
{
	uint32_t *entry = hl_shadow_find_quickly(hl_sized_key(block)), held = HL_LIKELY(entry) ? *entry : 0;
	uint32_t id = hl_sized_cell_in(held);

	if (HL_UNLIKELY(!entry || !hl_sized_size_in(held) ||
	                (is_sampled ? id != 0 : hl_cells_group(id)->owner != thread->owner))) {
		hl_guard_release(thread);
		return 0;
	}
	*entry = 0;
	return held;
}

/* Releases the old block. The caller then records the new one, whose size is 0 if there is none. */
HL_INLINE void hl_sized_end_resize(struct hl_thread *thread, void *old, uint32_t held, size_t new_size)
{
	uint32_t id = hl_sized_cell_in(held);
	size_t size = hl_sized_size_in(held);

	if (new_size && HL_SETTING(DISTR_REALLOC_JUMP) && hl_thread_records())
		hl_reallocs_count(thread, size, HL_ROUND_UP(new_size, HL_SIZED_STEP));
	thread->pooled_blocks--;
	hl_peak_begin_update(thread);
	hl_fast_end(old, thread,
	            hl_blocks_release_own(thread, id ? hl_cells_at(id) : thread->owner->totals, old, size));
}

HL_INLINE void hl_sized_cancel_resize(struct hl_thread *thread, void *old, uint32_t held)
{
	if (!hl_sized_put(old,
	                  (struct hl_sized_block){ hl_sized_size_in(held), hl_sized_cell_in(held), false }))
		hl_note_loss(HL_LOSS_FREES);
	hl_guard_release(thread);
}

/* The code for a usable size, or 0 if it has none yet. */
HL_INLINE unsigned hl_sized_code_of(size_t size)
{
	size_t steps = (size + HL_SIZED_STEP - 1) / HL_SIZED_STEP;

	return HL_LIKELY(steps < sizeof hl_size_codes.codes) ? HL_ACQUIRE(hl_size_codes.codes[steps]) : 0;
}

#endif
