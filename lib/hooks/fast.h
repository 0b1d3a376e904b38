/* fast.h: what every hook does around the real call. Under glibc's allocator, a thread that is ready takes a
 * short path for its mode. All else goes to events.h. */
#ifndef HL_HOOKS_FAST_H
#define HL_HOOKS_FAST_H

#include "base/allocator.h"
#include "base/mode.h"
#include "base/tls.h"
#include "hooks/events.h"
#include "track/blocks.h"

#include <stdlib.h>

/* A walk starts from HL_HOOK_FRAME, so the exported function's frame must still be there: no tail calls. */

/* They return the block, so that no caller has to keep it. The last makes the real call. */
void *hl_fast_new_peak(void *block, struct hl_thread *thread);
void *hl_fast_profile_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                            struct hl_thread *thread);
void hl_fast_profile_free(void *block, struct hl_thread *thread);

/* These end a short path that must call hl_blocks_attend, and release the guard. */
void *hl_fast_attend(void *block, struct hl_thread *thread);
void hl_fast_attend_before_free(void *block, struct hl_thread *thread);

/* Whether glibc's header is that of a block in the heap that is not large. */
HL_INLINE bool hl_is_ordinary(size_t header)
{
	return !(header & (-(size_t)HL_SHADOW_LARGE | HL_GLIBC_IS_MAPPED));
}

/* NULL unless the block is in the heap, is not large, and has neighbours in the shadow table. */
HL_INLINE uint32_t *hl_ordinary_entry(const void *block, size_t header)
{
	if (HL_UNLIKELY(!hl_is_ordinary(header)))
		return NULL;
	return hl_shadow_find_quickly(hl_shadow_glibc_key(block));
}

struct hl_fast_places {
	uint32_t *entry;
	uint64_t *size_count;
};

HL_INLINE bool hl_fast_find_places(struct hl_thread *thread, const void *block, size_t requested,
                                   struct hl_fast_places *places)
{
	return HL_LIKELY(places->entry = hl_ordinary_entry(block, hl_glibc_header(block))) &&
	       HL_LIKELY(places->size_count = hl_sizes_find(thread, requested));
}

/* Ends a short path that has begun an update, and releases the guard. */
HL_INLINE void *hl_fast_charge(void *block, size_t requested, struct hl_thread *thread,
                               struct hl_fast_places places, uint32_t id)
{
	size_t size = hl_glibc_heap_size(hl_glibc_header(block));
	bool is_done = hl_blocks_charge_cell(thread, hl_cells_at(id), size, requested);

	/* After the update, since a page fault here would hold up all threads at a new peak. */
	*places.entry = id;
	++*places.size_count;
	thread->last_block = block;
	if (HL_UNLIKELY(!is_done))
		return hl_fast_attend(block, thread);
	hl_guard_restore((uintptr_t)thread);
	return block;
}

/* Returns `block`, which may be NULL. */
HL_INLINE void *hl_allocated(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(!block))
		return NULL;
	uintptr_t guard = hl_tls.guard;
	struct hl_thread *thread = (struct hl_thread *)guard;
	enum hl_mode mode = HL_LOAD(hl_current.fast_mode);

	if (HL_LIKELY(mode == HL_MODE_COUNT && !(guard & 1)))
		return HL_LIKELY(hl_count_alloc(thread, hl_glibc_usable_size(block)))
		               ? block
		               : hl_fast_new_peak(block, thread);
	if (HL_LIKELY(mode == HL_MODE_PROFILE && !(guard & 1)))
		block = hl_fast_profile_alloc(block, requested, hook, thread);
	else
		block = hl_other_paths.alloc(block, requested, hook);
	HL_NO_TAIL_CALL();
	return block;
}

HL_INLINE void *hl_resize(void *block, size_t size, const struct hl_hook_frame *hook)
{
	void *resized = block ? hl_other_paths.realloc(block, size, hook)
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

HL_INLINE void hl_release(void *block)
{
	if (HL_UNLIKELY(!block))
		return;
	uintptr_t guard = hl_tls.guard;
	struct hl_thread *thread = (struct hl_thread *)guard;
	enum hl_mode mode = HL_LOAD(hl_current.fast_mode);

	if (HL_LIKELY(mode == HL_MODE_COUNT && !(guard & 1))) {
		hl_count_free(thread, hl_glibc_usable_size(block));
		hl_real.free(block);
	} else if (HL_LIKELY(mode == HL_MODE_PROFILE && !(guard & 1))) {
		hl_fast_profile_free(block, thread);
	} else {
		hl_other_paths.free(block);
	}
}

#endif
