/* sampled.h: the fast paths of a sampled profile. They take an ordinary block that is not picked, and so only
 * changes the thread's cell of totals. */
#ifndef HL_HOOKS_SAMPLED_H
#define HL_HOOKS_SAMPLED_H

#include "hooks/fast.h"
#include "track/sampling.h"

/* Puts them into hl_indirect_paths, if they are open. */
void hl_sampled_install(void);

/* Draws for a new block. If it is not picked and nothing else is unusual, this begins an update, counts the
 * size, and returns true. Otherwise it changes nothing, so the general path draws the same number again. */
HL_INLINE bool hl_sampled_begin_unpicked(struct hl_thread *thread, const void *block, size_t size,
                                         size_t requested, const struct hl_hook_frame *hook)
{
	uint64_t *size_count = hl_sizes_find(thread, requested), random = hl_sampling_next(thread->random);

	if (HL_UNLIKELY(!size_count || hl_tls.is_switched || hl_sampling_may_pick(random, size) ||
	                hl_bounds_is_deeper(&thread->stack.bounds, hl_hook_sp(hook)) ||
	                !hl_peak_try_update(thread)))
		return false;
	thread->random = random;
	++*size_count;
	thread->last_block = block;
	return true;
}

#endif
