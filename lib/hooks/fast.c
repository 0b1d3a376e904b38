/* The short paths of a full profile, for an ordinary block whose places in the tables exist. Each leaves by a
 * tail call for anything else, and so has next to no registers to save. */
#include "hooks/fast.h"

void *hl_fast_new_peak(void *block, struct hl_thread *thread)
{
	hl_peak_exceeded(thread);
	return block;
}

HL_NOINLINE void *hl_fast_attend(void *block, struct hl_thread *thread)
{
	hl_blocks_attend(thread);
	hl_guard_restore((uintptr_t)thread);
	return block;
}

static HL_NOINLINE void *charge_by_walking(void *block, size_t requested, const struct hl_hook_frame *hook,
                                           struct hl_thread *thread, struct hl_fast_places places)
{
	__builtin_prefetch(places.entry, 1);
	uint32_t id = hl_blocks_walk_to_cell(thread, requested, hook, false);

	if (HL_UNLIKELY(!id)) {
		struct hl_live_block unrecorded = hl_block_of(block, hl_glibc_usable_size(block), true);
		hl_blocks_note_new(thread, unrecorded, requested);
		hl_blocks_charge_unrecorded(thread, unrecorded, requested);
		hl_guard_restore((uintptr_t)thread);
		return block;
	}
	hl_peak_begin_update(thread);
	return hl_fast_charge(block, requested, thread, places, id);
}

void *hl_fast_profile_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                            struct hl_thread *thread)
{
	if (!hl_guard_hold(thread, hook))
		return hl_event_alloc(block, requested, hook);
	struct hl_fast_places places;

	if (!hl_fast_find_places(thread, block, requested, &places)) {
		hl_guard_restore((uintptr_t)thread);
		return hl_event_alloc(block, requested, hook);
	}
	uint32_t id = hl_routes_find(&thread->stack.routes, hook, thread->tag);
	if (HL_UNLIKELY(!id || !hl_peak_try_update(thread)))
		return charge_by_walking(block, requested, hook, thread, places);
	return hl_fast_charge(block, requested, thread, places, id);
}

HL_NOINLINE void hl_fast_attend_before_free(void *block, struct hl_thread *thread)
{
	hl_real.free(hl_fast_attend(block, thread));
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
		hl_guard_restore((uintptr_t)thread);
		hl_event_free(block);
		return;
	}
	*entry = 0;
	if (HL_UNLIKELY(!hl_blocks_release_own(thread, hl_cells_in(group, id), block,
	                                       hl_glibc_heap_size(header)))) {
		hl_fast_attend_before_free(block, thread);
		return;
	}
	hl_guard_restore((uintptr_t)thread);
	hl_real.free(block);
}
