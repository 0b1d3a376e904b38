#include "hooks/sampled.h"

#include "python/call.h"
#include "track/sample_filter.h"

/* Whether a live block is ordinary and was not picked. */
HL_INLINE bool is_unpicked(const void *block, size_t header)
{
	if (HL_UNLIKELY(!hl_is_ordinary(header)))
		return false;
	const uint32_t *entry = HL_UNLIKELY(hl_sample_filter_may_hold(block))
	                                ? hl_shadow_find(hl_shadow_glibc_key(block))
	                                : NULL;
	return !entry || !*entry;
}

/* While Python is idle, the general path must see each call, to hook Python as it starts. */
static void *alloc_sampled(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED, hook);

	if (HL_UNLIKELY(!thread))
		return hl_event_alloc(block, requested, hook);
	size_t header = hl_glibc_header(block), size = hl_glibc_heap_size(header);
	if (HL_UNLIKELY(!hl_is_ordinary(header) || HL_LOAD(hl_python.state) == HL_PYTHON_IDLE ||
	                !hl_sampled_begin_unpicked(thread, block, size, requested, hook)))
		return hl_fast_decline_alloc(block, requested, hook, thread);
	hl_python_note_malloc(requested);
	return hl_fast_end(block, thread,
	                   hl_blocks_charge_cell(thread, thread->owner->totals, size, requested));
}

static void free_sampled(void *block)
{
	struct hl_thread *thread = hl_call_begin_fast(HL_PATH_SAMPLED, __builtin_dwarf_cfa());

	if (HL_UNLIKELY(!thread)) {
		hl_event_free(block);
		return;
	}
	size_t header = hl_glibc_header(block);
	if (HL_UNLIKELY(!is_unpicked(block, header) || !hl_peak_try_update(thread)))
		hl_fast_decline_free(block, thread);
	else
		hl_fast_free(block, header, thread, thread->owner->totals);
}

static void *realloc_sampled(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	size_t header = hl_glibc_header(block), size = hl_glibc_heap_size(header);
	struct hl_thread *thread = HL_LIKELY(requested && !hl_tls.is_switched && is_unpicked(block, header))
	                                   ? hl_call_begin_fast(HL_PATH_SAMPLED, hook)
	                                   : NULL;

	if (HL_UNLIKELY(!thread))
		return hl_event_realloc(block, requested, hook);
	void *moved = hl_real.realloc(block, requested);
	if (HL_LIKELY(moved)) {
		hl_peak_begin_update(thread);
		if (HL_UNLIKELY(!hl_blocks_release_own(thread, thread->owner->totals, block, size)))
			hl_blocks_slow_work(thread);
		if (HL_SETTING(DISTR_REALLOC_JUMP))
			hl_reallocs_count(thread, size, hl_glibc_usable_size(moved));
	}
	hl_guard_release(thread);
	return HL_LIKELY(moved) ? alloc_sampled(moved, requested, hook) : NULL;
}

void hl_sampled_install(void)
{
	if (HL_LOAD(hl_indirect_paths.alloc) == alloc_sampled || !hl_path_is_open(HL_PATH_SAMPLED))
		return;
	HL_STORE(hl_indirect_paths.free, free_sampled);
	HL_STORE(hl_indirect_paths.realloc, realloc_sampled);
	HL_STORE(hl_indirect_paths.alloc, alloc_sampled);
}
