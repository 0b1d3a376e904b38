#include "hooks/events.h"

#include "base/allocator.h"
#include "hooks/call.h"
#include "store/chunks.h"
#include "track/blocks.h"

HL_INLINE struct hl_block describe(void *block)
{
	return hl_block_of(block, hl_usable_size(block), hl_allocator.is_glibc);
}

HL_INLINE void charge(const struct hl_call *call, void *address, size_t requested,
                      const struct hl_hook_frame *hook)
{
	struct hl_block block =
		hl_block_of(address, hl_new_usable_size(address, requested), hl_allocator.is_glibc);

	if (call->mode == HL_MODE_PROFILE && call->thread) {
		hl_blocks_charge(call->thread, block, requested, hook);
	} else if (call->mode == HL_MODE_PROFILE) {
		if (call->latch > HL_LATCH_LAST)
			hl_note_loss(HL_LOSS_BUSY);
		hl_blocks_charge_unrecorded(NULL, block, requested);
	} else if (!call->thread) {
		hl_count_shared_alloc(block.size);
	} else if (!hl_count_alloc(call->thread, block.size)) {
		hl_peak_exceeded(call->thread);
	}
}

HL_INLINE uint32_t take(const struct hl_call *call, struct hl_block block)
{
	return call->mode == HL_MODE_PROFILE ? hl_blocks_take(call->thread, block) : 0;
}

HL_INLINE void release(const struct hl_call *call, struct hl_block block, uint32_t entry)
{
	if (call->mode == HL_MODE_PROFILE && call->thread)
		hl_blocks_release(call->thread, block, entry);
	else if (call->mode == HL_MODE_PROFILE)
		hl_blocks_release_other(NULL, block.size, entry);
	else if (call->thread)
		hl_count_free(call->thread, block.size);
	else
		hl_count_shared_free(block.size);
}

void *hl_event_alloc(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_call call;

	if (hl_call_begin(&call, hook)) {
		charge(&call, block, requested, hook);
		hl_latch_restore(call.latch);
	}
	return block;
}

void hl_event_free(void *address)
{
	struct hl_call call;

	if (hl_tls.latch == HL_LATCH_OWN_FREE) {
		hl_latch_restore(hl_tls.saved_latch);
	} else if (hl_call_begin(&call, __builtin_dwarf_cfa())) {
		struct hl_block block = describe(address);
		release(&call, block, take(&call, block));
		hl_latch_restore(call.latch);
	}
	hl_real.free(address);
}

void *hl_event_realloc(void *address, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_call call;

	if (!hl_call_begin(&call, hook))
		return hl_real.realloc(address, requested);
	struct hl_block old = describe(address);
	uint32_t entry = take(&call, old);
	void *moved = hl_real.realloc(address, requested);

	/* With a size of 0, NULL is no failure: the block is gone. */
	if (moved || !requested)
		release(&call, old, entry);
	else
		hl_blocks_put_back(old, entry);
	if (moved)
		charge(&call, moved, requested, hook);
	hl_latch_restore(call.latch);
	return moved;
}
