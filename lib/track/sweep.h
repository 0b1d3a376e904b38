/* sweep.h: keeps the shadow table in proportion to the heap, by removing its empty leaves now and then.
 *
 * A sweep is due when the heap has shrunk, or when the table outweighs what is resident, as it comes to with
 * a heap that wanders through the address space. It retires the empty leaves, and removes them once no thread
 * is in a call that began before that. Threads: any. */
#ifndef HL_TRACK_SWEEP_H
#define HL_TRACK_SWEEP_H

#include "track/leaves.h"
#include "track/thread.h"

/* A smaller table is left alone. */
enum { HL_SWEEP_LEAST_BYTES = 512 << 10 };

/* For a new profile. */
void hl_sweep_reset(void);

/* Whenever RSS has been read. It is negative if that failed. */
void hl_sweep_note_rss(int64_t rss_bytes);

void hl_sweep_consider(struct hl_thread *thread);

/* After the thread's tick. Its guard is held, and it keeps no pointer to an empty entry. */
HL_INLINE void hl_sweep_if_due(struct hl_thread *thread)
{
	if (HL_UNLIKELY(HL_LOAD(hl_leaves_bytes) >= HL_SWEEP_LEAST_BYTES))
		hl_sweep_consider(thread);
}

#endif
