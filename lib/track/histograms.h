/* histograms.h: the histogram of requested sizes, and the one of realloc's old and new sizes. Each thread has
 * its own counters, which are added to the profile a page or a row at a time, when first needed.
 * Threads: each on its own state, with its hook guard held. */
#ifndef HL_TRACK_HISTOGRAMS_H
#define HL_TRACK_HISTOGRAMS_H

#include "track/thread.h"

/* They return false or NULL if there is no room in the profile. */
bool hl_sizes_add_page(struct hl_thread *thread, size_t requested);
uint64_t *hl_reallocs_add_row(struct hl_thread *thread, uint32_t old_class);

/* The counter for this size, or NULL if the thread has no page for it yet. */
HL_INLINE uint64_t *hl_sizes_find(struct hl_thread *thread, size_t requested)
{
	uint32_t bucket = hl_size_bucket(requested);
	uint64_t *counts = thread->size_counts[bucket / HL_SIZES_PER_PAGE];

	return HL_LIKELY(counts) ? &counts[bucket % HL_SIZES_PER_PAGE] : NULL;
}

HL_INLINE void hl_sizes_count(struct hl_thread *thread, size_t requested)
{
	if (HL_LIKELY(hl_sizes_find(thread, requested)) || hl_sizes_add_page(thread, requested))
		++*hl_sizes_find(thread, requested);
}

/* Both sizes are usable sizes. */
HL_INLINE void hl_reallocs_count(struct hl_thread *thread, size_t old_size, size_t new_size)
{
	uint32_t old_class = hl_size_class(old_size);
	uint64_t *row = thread->realloc_counts[old_class];

	if (HL_LIKELY(row) || (row = hl_reallocs_add_row(thread, old_class)))
		row[hl_size_class(new_size)]++;
}

#endif
