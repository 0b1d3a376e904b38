/* count.h: counts the process's totals, which is all that a hook does without a profile. Sizes are usable
 * sizes. Threads: each changes its own state. */
#ifndef HL_TRACK_COUNT_H
#define HL_TRACK_COUNT_H

#include "track/peak.h"

/* False if the caller must now call hl_peak_exceeded. */
HL_INLINE bool hl_count_alloc(struct hl_thread *thread, size_t size)
{
	int64_t live = thread->live + (int64_t)size;

	HL_ADD_OWN(thread->allocs, 1);
	/* A recount that misses this store has already lowered the limit. */
	HL_STORE_FIRST(thread->live, live);
	return live <= HL_LOAD_AFTER(thread->limit);
}

HL_INLINE void hl_count_free(struct hl_thread *thread, size_t size)
{
	HL_ADD_OWN(thread->live, -(int64_t)size);
	HL_ADD_OWN(thread->frees, 1);
}

/* The atomic versions, for a thread that has no state, or was interrupted while it used it. */

static inline void hl_count_shared_alloc(size_t size)
{
	HL_ATOMIC_ADD(hl_shared_thread.allocs, 1);
	HL_ATOMIC_ADD(hl_shared_thread.live, (int64_t)size);
	hl_peak_recount();
}

static inline void hl_count_shared_free(size_t size)
{
	HL_ATOMIC_ADD(hl_shared_thread.frees, 1);
	HL_ATOMIC_ADD(hl_shared_thread.live, -(int64_t)size);
	hl_peak_recount();
}

#endif
