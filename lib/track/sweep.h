/* sweep.h: keeps the shadow table in proportion to the heap, by removing its empty leaves now and then.
 *
 * A sweep is due when the heap has shrunk, or when the table is too large for RSS, which happens when the
 * heap wanders through the address space. A sweep retires the empty leaves, and removes them once every
 * thread has left the hook that it was in. Threads: any. */
#ifndef HL_TRACK_SWEEP_H
#define HL_TRACK_SWEEP_H

#include "track/thread.h"

/* For a new profile. */
void hl_sweep_reset(void);

/* Call it with each reading of RSS, which is negative if the reading failed. */
void hl_sweep_note_rss(int64_t rss_bytes);

/* Call it after the thread's tick, with the hook guard held and no pointer to an empty shadow entry. */
void hl_sweep_if_due(struct hl_thread *thread);

#endif
