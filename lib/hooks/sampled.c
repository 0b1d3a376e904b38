#include "hooks/sampled.h"

#include "base/settings.h"
#include "hooks/call.h"
#include "hooks/fast.h"
#include "hooks/python.h"
#include "track/histograms.h"
#include "track/pooled.h"
#include "track/sample_filter.h"
#include "track/sampling.h"

static bool is_installed;

/* If the block is not picked and all else is usual, this begins an update and counts the call. */
HL_INLINE bool begin_unpicked(struct hl_thread *thread, const void *block, size_t size, size_t requested,
                              const struct hl_hook_frame *hook)
{
	uint64_t *size_count = hl_sizes_find(thread, requested), random = hl_sampling_next(thread->random);

	/* The general path draws the same number again. */
	if (HL_UNLIKELY(!size_count || hl_tls.is_switched || hl_sampling_may_pick(random, size) ||
	                hl_bounds_is_deeper(&thread->stack.bounds, hl_hook_sp(hook)) ||
	                !hl_peak_try_update(thread)))
		return false;
	thread->random = random;
	++*size_count;
	thread->last_block = block;
	return true;
}

/* For a block that is about to be freed. */
HL_INLINE bool is_unpicked(const void *block, size_t header)
{
	if (HL_UNLIKELY(!hl_is_ordinary(header)))
		return false;
	const uint32_t *entry = HL_UNLIKELY(hl_sample_filter_may_hold(block))
	                                ? hl_shadow_find(hl_shadow_glibc_key(block))
	                                : NULL;
	return !entry || !*entry;
}

static void *alloc_sampled(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_call_begin_short(hook);

	if (HL_UNLIKELY(!thread))
		return hl_event_alloc(block, requested, hook);
	size_t header = hl_glibc_header(block), size = hl_glibc_heap_size(header);
	if (HL_UNLIKELY(!hl_is_ordinary(header) || HL_LOAD(hl_python.state) == HL_PYTHON_IDLE ||
	                !begin_unpicked(thread, block, size, requested, hook))) {
		hl_guard_restore((uintptr_t)thread);
		return hl_event_alloc(block, requested, hook);
	}
	hl_python_note_malloc(requested);
	if (HL_UNLIKELY(!hl_blocks_charge_cell(thread, thread->owner->totals, size, requested)))
		return hl_fast_attend(block, thread);
	hl_guard_restore((uintptr_t)thread);
	return block;
}

static void free_sampled(void *block)
{
	struct hl_thread *thread = hl_call_begin_short(__builtin_dwarf_cfa());

	if (HL_UNLIKELY(!thread)) {
		hl_event_free(block);
		return;
	}
	size_t header = hl_glibc_header(block);
	if (HL_UNLIKELY(!is_unpicked(block, header) || !hl_peak_try_update(thread))) {
		hl_guard_restore((uintptr_t)thread);
		hl_event_free(block);
		return;
	}
	if (HL_UNLIKELY(!hl_blocks_release_own(thread, thread->owner->totals, block,
	                                       hl_glibc_heap_size(header)))) {
		hl_fast_attend_before_free(block, thread);
		return;
	}
	hl_guard_restore((uintptr_t)thread);
	hl_real.free(block);
}

static void *realloc_sampled(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	size_t header = hl_glibc_header(block), size = hl_glibc_heap_size(header);
	struct hl_thread *thread = HL_LIKELY(requested && !hl_tls.is_switched && is_unpicked(block, header))
	                                   ? hl_call_begin_short(hook)
	                                   : NULL;

	if (HL_UNLIKELY(!thread))
		return hl_event_realloc(block, requested, hook);
	void *moved = hl_real.realloc(block, requested);
	if (HL_LIKELY(moved)) {
		hl_peak_begin_update(thread);
		if (HL_UNLIKELY(!hl_blocks_release_own(thread, thread->owner->totals, block, size)))
			hl_blocks_attend(thread);
		if (HL_SETTING(DISTR_REALLOC_JUMP))
			hl_reallocs_count(thread, size, hl_glibc_usable_size(moved));
	}
	hl_guard_restore((uintptr_t)thread);
	return HL_LIKELY(moved) ? alloc_sampled(moved, requested, hook) : NULL;
}

bool hl_sampled_try_pooled_alloc(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = HL_LOAD(is_installed) ? hl_call_begin_short(hook) : NULL;

	if (!thread)
		return false;
	size_t size = hl_pooled_size(requested);
	uint32_t *entry = hl_shadow_find(hl_pooled_key(block, size));
	bool is_usual = entry && !*entry && begin_unpicked(thread, block, size, requested, hook);
	if (HL_LIKELY(is_usual)) {
		thread->pooled_blocks++;
		*entry = hl_pooled_entry(0, size);
		if (HL_UNLIKELY(!hl_blocks_charge_cell(thread, thread->owner->totals, size, requested)))
			hl_blocks_attend(thread);
	}
	hl_guard_restore((uintptr_t)thread);
	return is_usual;
}

bool hl_sampled_try_pooled_free(void *block, uint32_t *entry)
{
	struct hl_thread *thread = HL_LOAD(is_installed) ? hl_call_begin_short(__builtin_dwarf_cfa()) : NULL;

	if (!thread)
		return false;
	size_t size = hl_pooled_size_in(*entry);
	bool is_usual = !hl_pooled_cell_in(*entry) && hl_peak_try_update(thread);
	if (HL_LIKELY(is_usual)) {
		*entry = 0;
		thread->pooled_blocks--;
		if (HL_UNLIKELY(!hl_blocks_release_own(thread, thread->owner->totals, block, size)))
			hl_blocks_attend(thread);
	}
	hl_guard_restore((uintptr_t)thread);
	return is_usual;
}

void hl_sampled_install(void)
{
	if (HL_LOAD(is_installed) || !HL_SETTING(FILTER_ENABLED) || HL_SETTING(TRACE_ENABLED))
		return;
	HL_STORE(is_installed, true);
	if (!hl_allocator.is_glibc)
		return;
	HL_STORE(hl_other_paths.alloc, alloc_sampled);
	HL_STORE(hl_other_paths.free, free_sampled);
	HL_STORE(hl_other_paths.realloc, realloc_sampled);
}
