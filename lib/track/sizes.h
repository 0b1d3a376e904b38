/* sizes.h: the histogram of requested sizes. Each thread counts for itself, in pages of buckets that are
 * added to the profile as they are first needed. */
#ifndef HL_TRACK_SIZES_H
#define HL_TRACK_SIZES_H

#include "track/thread.h"

/* NULL if there is no room in the profile. */
uint64_t *hl_sizes_add_page(struct hl_thread *thread, uint32_t page);

HL_INLINE void hl_sizes_count(struct hl_thread *thread, size_t requested)
{
	uint32_t bucket = hl_size_bucket(requested), page = bucket / HL_SIZES_PER_PAGE;
	uint64_t *counts = thread->size_counts[page];

	if (HL_LIKELY(counts) || (counts = hl_sizes_add_page(thread, page)))
		counts[bucket % HL_SIZES_PER_PAGE]++;
}

#endif
