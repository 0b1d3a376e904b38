/* flow.h: the bytes allocated and freed so far, at no cost to the hot path.
 *
 * What a thread's countdown used up is, but for a constant for each call, the sum of the two. The change in
 * its live bytes is their difference. A thread's part is as of its last tick. Threads: any. */
#ifndef HL_TRACK_TIME_FLOW_H
#define HL_TRACK_TIME_FLOW_H

#include "track/thread.h"

struct hl_flow {
	int64_t allocated, freed;
};

/* What is kept for a thread's state while triggers are set. Only the thread uses it. */
struct hl_flow_mark {
	int64_t live;
	uint64_t calls;
	/* These are the triggers'. */
	int deep_tid; /* whose stack was dumped for, and has not fallen since */
	uint64_t deepest_bytes;
};

/* For a new profile. */
void hl_flow_reset(void);

/* The calling thread's countdown went down by `used` since its last such call. */
void hl_flow_add(const struct hl_thread *thread, int64_t used);
struct hl_flow hl_flow_sum(void);

/* NULL for lack of memory. */
struct hl_flow_mark *hl_flow_mark_of(const struct hl_thread *thread);

#endif
