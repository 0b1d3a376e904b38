/* The fast paths of a full profile, and the rare endings of all fast paths. */
#include "hooks/fast.h"

void *hl_fast_new_peak(void *block, struct hl_thread *thread)
{
	hl_peak_exceeded(thread);
	return block;
}

HL_NOINLINE void *hl_fast_end_with_slow_work(void *block, struct hl_thread *thread)
{
	hl_blocks_slow_work(thread);
	hl_guard_release(thread);
	return block;
}

HL_NOINLINE void hl_fast_free_after_slow_work(void *block, struct hl_thread *thread)
{
	hl_real.free(hl_fast_end_with_slow_work(block, thread));
}

static HL_NOINLINE void *charge_by_walking(void *block, size_t requested, const struct hl_hook_frame *hook,
                                           struct hl_thread *thread, struct hl_fast_slots slots)
{
	__builtin_prefetch(slots.entry, 1);
	uint32_t id = hl_blocks_walk_to_cell(thread, requested, hook, false);

	if (HL_UNLIKELY(!id)) {
		struct hl_live_block unrecorded = hl_block_of(block, hl_glibc_usable_size(block), true);
		hl_blocks_note_new(thread, unrecorded, requested);
		hl_blocks_charge_unrecorded(thread, unrecorded, requested);
		return hl_fast_end(block, thread, true);
	}
	hl_peak_begin_update(thread);
	return hl_fast_charge(block, requested, thread, slots, id);
}

void *hl_fast_profile_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                            struct hl_thread *thread)
{
	struct hl_fast_slots slots;

	if (!hl_guard_hold(thread, hook))
		return hl_event_alloc(block, requested, hook);
	if (!hl_fast_find_slots(thread, block, requested, &slots))
		return hl_fast_decline_alloc(block, requested, hook, thread);
	const struct hl_signature *known = hl_blocks_signature(thread, hook);
	if (!known || HL_UNLIKELY(!hl_peak_try_update(thread)))
		return charge_by_walking(block, requested, hook, thread, slots);
	return hl_fast_charge(block, requested, thread, slots, known->value);
}

void hl_fast_profile_free(void *block, struct hl_thread *thread)
{
	if (!hl_guard_hold(thread, __builtin_dwarf_cfa())) {
		hl_event_free(block);
		return;
	}
	size_t header = hl_glibc_header(block);
	uint32_t *entry = hl_ordinary_entry(block, header),
		 id = HL_LIKELY(entry) ? *entry : HL_SHADOW_WATCHED;
	const struct hl_cell_group *group = id & HL_SHADOW_WATCHED ? NULL : hl_cells_group(id);

	if (HL_UNLIKELY(id & HL_SHADOW_WATCHED || group->owner != thread->owner ||
	                !hl_peak_try_update(thread))) {
		hl_fast_decline_free(block, thread);
		return;
	}
	*entry = 0;
	hl_fast_free(block, header, thread, hl_cells_in(group, id));
}
