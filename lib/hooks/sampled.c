#include "hooks/sampled.h"

#include "base/settings.h"
#include "hooks/call.h"
#include "hooks/fast.h"
#include "hooks/python.h"
#include "track/sampling.h"

struct hl_other_paths hl_other_paths = { hl_event_alloc, hl_event_free };

static void *alloc_sampled(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_call_begin_short(hook);

	if (HL_UNLIKELY(!thread))
		return hl_event_alloc(block, requested, hook);
	size_t header = hl_glibc_header(block), size = hl_glibc_heap_size(header);
	uint64_t *size_count = hl_sizes_find(thread, requested), random = hl_sampling_next(thread->random);

	/* The general path draws the same number again. */
	if (HL_UNLIKELY(!hl_is_ordinary(header) || !size_count || hl_tls.is_switched ||
	                hl_sampling_may_pick(random, size) ||
	                hl_bounds_is_deeper(&thread->stack.bounds, hl_hook_sp(hook)) ||
	                !hl_peak_try_update(thread))) {
		hl_latch_restore((uintptr_t)thread);
		return hl_event_alloc(block, requested, hook);
	}
	thread->random = random;
	++*size_count;
	thread->last_block = block;
	hl_cell_charge(thread->owner->totals, size, requested);
	bool is_within_limit = hl_count_alloc(thread, size);
	hl_peak_end_update(thread);
	if (HL_UNLIKELY(!hl_blocks_count_down(thread, size) || !is_within_limit))
		return hl_fast_attend(block, thread);
	hl_latch_restore((uintptr_t)thread);
	return block;
}

static void free_sampled(void *block)
{
	struct hl_thread *thread = hl_call_begin_short(__builtin_dwarf_cfa());

	if (HL_UNLIKELY(!thread)) {
		hl_event_free(block);
		return;
	}
	size_t header = hl_glibc_header(block), size = hl_glibc_heap_size(header);
	const uint32_t *entry = hl_shadow_find(hl_shadow_key(block, HL_SHADOW_ORDINARY));

	if (HL_UNLIKELY(!hl_is_ordinary(header) || (entry && *entry) || !hl_peak_try_update(thread))) {
		hl_latch_restore((uintptr_t)thread);
		hl_event_free(block);
		return;
	}
	hl_cell_release(thread->owner->totals, size, block == thread->last_block);
	hl_count_free(thread, size);
	hl_peak_end_update(thread);
	if (HL_UNLIKELY(!hl_blocks_count_down(thread, size))) {
		hl_fast_attend_before_free(block, thread);
		return;
	}
	hl_latch_restore((uintptr_t)thread);
	hl_real.free(block);
}

/* Only the general path knows Python's allocators. */
void hl_sampled_install(void)
{
	bool is_wanted = hl_allocator.is_glibc && HL_SETTING(FILTER_ENABLED) && !HL_SETTING(TRACE_ENABLED) &&
	                 !hl_python_is_present();

	if (is_wanted == (HL_LOAD(hl_other_paths.free) == free_sampled))
		return;
	HL_STORE(hl_other_paths.alloc, is_wanted ? alloc_sampled : hl_event_alloc);
	HL_STORE(hl_other_paths.free, is_wanted ? free_sampled : hl_event_free);
}
