/* charge.h: the steps of the general path, for malloc's blocks and for those of Python's pools. They come
 * between hl_call_begin and the restoring of the guard. Without `is_general` they are the steps of the plain
 * paths, which test for no feature. A block whose address is NULL stands for none. */
#ifndef HL_HOOKS_CHARGE_H
#define HL_HOOKS_CHARGE_H

#include "hooks/sampled.h"
#include "store/chunks.h"
#include "track/trace.h"

#define HL_NO_BLOCK ((struct hl_live_block){ 0 })

HL_INLINE void hl_call_charge(const struct hl_hook_call *call, struct hl_live_block block, size_t requested,
                              const struct hl_hook_frame *hook, bool is_general)
{
	if (is_general && !hl_thread_records()) {
		hl_note_flag(HL_FLAG_PARTIAL);
		hl_blocks_ignore(block);
	} else if (call->mode != HL_MODE_PROFILE) {
		if (is_general && !call->thread)
			hl_count_shared_alloc(block.size);
		else if (!hl_count_alloc(call->thread, block.size))
			hl_peak_exceeded(call->thread);
	} else if (is_general && HL_SETTING(STACK_SAMPLING)) {
		hl_sampling_charge(call->thread, block, requested, hook);
		hl_sampled_install();
	} else if (is_general && !call->thread) {
		if (call->guard > HL_GUARD_LAST)
			hl_note_loss(HL_LOSS_BUSY);
		hl_blocks_charge_unrecorded(NULL, block, requested);
	} else {
		hl_blocks_charge(call->thread, block, requested, hook, is_general);
	}
}

/* `cell` is what the block's shadow entry held. */
HL_INLINE void hl_call_release(const struct hl_hook_call *call, struct hl_live_block block, uint32_t cell,
                               bool is_general)
{
	if (is_general && cell == HL_SHADOW_IGNORED)
		return;
	if (call->mode != HL_MODE_PROFILE) {
		if (is_general && !call->thread)
			hl_count_shared_free(block.size);
		else
			hl_count_free(call->thread, block.size);
	} else if (is_general && HL_SETTING(STACK_SAMPLING)) {
		hl_sampling_release(call->thread, block, cell);
	} else if (is_general && !call->thread) {
		hl_blocks_release_other(NULL, block.address, block.size, cell);
	} else {
		hl_blocks_release(call->thread, block, cell);
	}
}

/* For a block that is not malloc's, whose shadow entry has `cell`. */
static inline void hl_call_count_pooled(const struct hl_hook_call *call, uint32_t cell, int64_t change)
{
	if (cell != HL_SHADOW_IGNORED)
		HL_ATOMIC_ADD((call->thread ? call->thread : &hl_shared_thread)->pooled_blocks, change);
}

HL_INLINE bool hl_call_is_traced(const struct hl_hook_call *call)
{
	return HL_UNLIKELY(HL_SETTING(TRACE_ENABLED)) && call->mode == HL_MODE_PROFILE;
}

/* Adds to the trace that `old`, which had `old_cell`, was freed, and that `fresh` was allocated. It leaves
 * out a block that the profile does not count. */
void hl_call_trace(struct hl_thread *thread, struct hl_live_block old, uint32_t old_cell,
                   struct hl_live_block fresh, size_t requested, const struct hl_hook_frame *hook);
/* That event, for a caller that holds the trace's lock across the real call. */
struct hl_trace_event hl_call_trace_event(struct hl_live_block old, uint32_t old_cell,
                                          struct hl_live_block fresh, size_t requested, uint32_t node);

#endif
