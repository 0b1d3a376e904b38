/* pools.h: records the blocks of Python's pools, and has the fast paths for malloc and free in a process with
 * Python. Threads: the callers for pooled blocks hold the GIL. */
#ifndef HL_PYTHON_HOOKS_POOLS_H
#define HL_PYTHON_HOOKS_POOLS_H

#include "hooks/fast.h"
#include "python/hooks/cell_cache.h"
#include "python/hooks/pool_entries.h"
#include "python/states.h"

/* Puts the fast paths for malloc and free into hl_indirect_paths, if they are open. */
void hl_pooled_install(void);

/* The general path, after the real call. Either block may be NULL, and `old` need not be pooled. */
void hl_pooled_event(void *old, void *block, size_t requested, const struct hl_hook_frame *hook);

/* Ends by passing the block, which need not be pooled, on to Python's own function. */
void hl_pooled_free(void *context, void *block, void (*pythons_free)(void *context, void *block));

/* For a new block that hl_pooled_try_alloc has declined. */
void hl_pooled_alloc_otherwise(void *block, size_t requested, const struct hl_hook_frame *hook);

/* The fast path for a new block. False if it declines. */
HL_INLINE bool hl_pooled_try_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                                   enum hl_domain domain)
{
	const char *frame = hl_states_running_frame();
	struct hl_thread *thread =
		HL_LIKELY(!hl_tls.is_switched) ? hl_call_begin_fast(HL_PATH_POOLS, hook) : NULL;

	if (HL_UNLIKELY(!thread))
		return false;
	if (requested > HL_POOLED_LARGEST)
		__builtin_unreachable();
	uint32_t id = hl_cell_cache_find(thread, hook, frame, domain);
	size_t size = hl_pooled_size(requested);
	uint32_t *entry = HL_LIKELY(id) ? hl_shadow_find(hl_pooled_key(block, size)) : NULL;
	if (HL_UNLIKELY(!entry))
		entry = id ? hl_shadow_add(hl_pooled_key(block, size)) : NULL;
	uint64_t *size_count = hl_sizes_find(thread, requested);
	if (HL_UNLIKELY(!entry || *entry || !size_count || !hl_peak_try_update(thread))) {
		hl_guard_release(thread);
		return false;
	}
	++*size_count;
	thread->last_block = block;
	thread->pooled_blocks++;
	*entry = hl_pooled_entry(id, size);
	hl_fast_end(block, thread, hl_blocks_charge_cell(thread, hl_cells_at(id), size, requested));
	return true;
}

#endif
