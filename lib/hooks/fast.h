/* fast.h: what each allocation hook does around the real call, and the steps that the fast paths share.
 *
 * A fast path of a profile takes the hook guard, looks up all that it will change, and begins an update
 * (track/peak.h). If any of that fails, it has changed nothing, and declines: the general path takes the
 * call. It leaves by a tail call for anything rare, and so has next to no registers to save. */
#ifndef HL_HOOKS_FAST_H
#define HL_HOOKS_FAST_H

#include "base/allocator.h"
#include "hooks/call.h"
#include "hooks/events.h"
#include "track/blocks.h"

#include <stdlib.h>

/* Those that return a pointer return `block`, so that no caller has to keep it across the call. */
void *hl_fast_new_peak(void *block, struct hl_thread *thread);
void *hl_fast_profile_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                            struct hl_thread *thread);
void hl_fast_profile_free(void *block, struct hl_thread *thread);
void *hl_fast_end_with_slow_work(void *block, struct hl_thread *thread);
void hl_fast_free_after_slow_work(void *block, struct hl_thread *thread);

/* Whether glibc's header is that of an ordinary block: one that is neither large nor a mapping of its own. */
HL_INLINE bool hl_is_ordinary(size_t header)
{
	return !(header & (-(size_t)HL_SHADOW_LARGE | HL_GLIBC_IS_MAPPED));
}

/* The shadow entry of an ordinary block, if its leaf exists. Otherwise NULL. */
HL_INLINE uint32_t *hl_ordinary_entry(const void *block, size_t header)
{
	if (HL_UNLIKELY(!hl_is_ordinary(header)))
		return NULL;
	return hl_shadow_find_quickly(hl_shadow_glibc_key(block));
}

/* What an allocation writes to, besides its cell and its thread. */
struct hl_fast_slots {
	uint32_t *entry;      /* in the shadow table */
	uint64_t *size_count; /* in the histogram */
};

HL_INLINE bool hl_fast_find_slots(struct hl_thread *thread, const void *block, size_t requested,
                                  struct hl_fast_slots *slots)
{
	return HL_LIKELY(slots->entry = hl_ordinary_entry(block, hl_glibc_header(block))) &&
	       HL_LIKELY(slots->size_count = hl_sizes_find(thread, requested));
}

/* The following steps end a fast path, and release the guard. */

HL_INLINE void *hl_fast_decline_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                                      struct hl_thread *thread)
{
	hl_guard_release(thread);
	return hl_event_alloc(block, requested, hook);
}

HL_INLINE void hl_fast_decline_free(void *block, struct hl_thread *thread)
{
	hl_guard_release(thread);
	hl_event_free(block);
}

HL_INLINE void *hl_fast_end(void *block, struct hl_thread *thread, bool is_done)
{
	if (HL_UNLIKELY(!is_done))
		return hl_fast_end_with_slow_work(block, thread);
	hl_guard_release(thread);
	return block;
}

/* Charges an ordinary block to the cell `id`, within an update. */
HL_INLINE void *hl_fast_charge(void *block, size_t requested, struct hl_thread *thread,
                               struct hl_fast_slots slots, uint32_t id)
{
	size_t size = hl_glibc_heap_size(hl_glibc_header(block));
	bool is_done = hl_blocks_charge_cell(thread, hl_cells_at(id), size, requested);

	/* After the update, since a page fault here would hold up all threads at a new peak. */
	*slots.entry = id;
	++*slots.size_count;
	thread->last_block = block;
	return hl_fast_end(block, thread, is_done);
}

/* Releases an ordinary block from one of the thread's own cells, within an update, and really frees it. */
HL_INLINE void hl_fast_free(void *block, size_t header, struct hl_thread *thread, struct hl_cell *cell)
{
	if (HL_UNLIKELY(!hl_blocks_release_own(thread, cell, block, hl_glibc_heap_size(header)))) {
		hl_fast_free_after_slow_work(block, thread);
		return;
	}
	hl_guard_release(thread);
	hl_real.free(block);
}

/* The rest is for the exported hooks. A walk starts from HL_HOOK_FRAME, so they must make no tail call while
 * a stack may be taken. */

/* For every function that makes a new block, after the real call. Returns `block`, which may be NULL. */
HL_INLINE void *hl_allocated(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(!block))
		return NULL;
	uintptr_t guard = hl_tls.guard;
	struct hl_thread *thread = (struct hl_thread *)guard;
	unsigned paths = HL_LOAD(hl_current.paths);

	if (HL_LIKELY(paths & HL_PATH_COUNT && !(guard & 1)))
		return HL_LIKELY(hl_count_alloc(thread, hl_glibc_usable_size(block)))
		               ? block
		               : hl_fast_new_peak(block, thread);
	if (HL_LIKELY(paths & HL_PATH_PROFILE && !(guard & 1)))
		block = hl_fast_profile_alloc(block, requested, hook, thread);
	else
		block = hl_indirect_paths.alloc(block, requested, hook);
	HL_NO_TAIL_CALL();
	return block;
}

/* All of realloc. */
HL_INLINE void *hl_resize(void *block, size_t size, const struct hl_hook_frame *hook)
{
	void *resized = block ? hl_indirect_paths.realloc(block, size, hook)
	                      : hl_allocated(hl_real.realloc(NULL, size), size, hook);

	HL_NO_TAIL_CALL();
	return resized;
}

/* For a function that is built on realloc, which may be the program's own. */
HL_INLINE void *hl_resize_for_program(void *block, size_t size, const struct hl_hook_frame *hook)
{
	hl_allocator_find();
	return hl_allocator.is_bypassed ? realloc(block, size) : hl_resize(block, size, hook);
}

/* All of free. */
HL_INLINE void hl_release(void *block)
{
	if (HL_UNLIKELY(!block))
		return;
	uintptr_t guard = hl_tls.guard;
	struct hl_thread *thread = (struct hl_thread *)guard;
	unsigned paths = HL_LOAD(hl_current.paths);

	if (HL_LIKELY(paths & HL_PATH_COUNT && !(guard & 1))) {
		hl_count_free(thread, hl_glibc_usable_size(block));
		hl_real.free(block);
	} else if (HL_LIKELY(paths & HL_PATH_PROFILE && !(guard & 1))) {
		hl_fast_profile_free(block, thread);
	} else {
		hl_indirect_paths.free(block);
	}
}

#endif
