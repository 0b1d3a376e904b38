/* sizes.h: the histogram of requested sizes. Each thread counts for itself, in pages of buckets that are
 * added to the profile as they are first needed. */
#ifndef HL_TRACK_SIZES_H
#define HL_TRACK_SIZES_H

#include "track/thread.h"

/* NULL if the size has no page yet. */
HL_INLINE uint64_t *hl_sizes_find(struct hl_thread *thread, size_t requested)
{
	uint32_t bucket = hl_size_bucket(requested);
	uint64_t *counts = thread->size_counts[bucket / HL_SIZES_PER_PAGE];

	return HL_LIKELY(counts) ? &counts[bucket % HL_SIZES_PER_PAGE] : NULL;
}

/* False if there is no room in the profile. */
bool hl_sizes_add_page(struct hl_thread *thread, size_t requested);

HL_INLINE void hl_sizes_count(struct hl_thread *thread, size_t requested)
{
	if (HL_LIKELY(hl_sizes_find(thread, requested)) || hl_sizes_add_page(thread, requested))
		++*hl_sizes_find(thread, requested);
}

#endif
