/* reallocs.h: the histogram of realloc's old and new sizes, by powers of two. Each thread counts for itself,
 * in rows that are added to the profile as they are first needed. */
#ifndef HL_TRACK_REALLOCS_H
#define HL_TRACK_REALLOCS_H

#include "track/thread.h"

/* NULL if there is no room in the profile. */
uint64_t *hl_reallocs_add_row(struct hl_thread *thread, uint32_t old_class);

/* Both sizes are usable sizes. */
HL_INLINE void hl_reallocs_count(struct hl_thread *thread, size_t old_size, size_t new_size)
{
	uint32_t old_class = hl_size_class(old_size);
	uint64_t *row = thread->realloc_counts[old_class];

	if (HL_LIKELY(row) || (row = hl_reallocs_add_row(thread, old_class)))
		row[hl_size_class(new_size)]++;
}

#endif
