/* timeline.h: the heap over time, in a bounded number of points.
 *
 * With no thread or timer of its own, the library sees time pass only in calls. Each call takes its size off
 * a countdown, and at zero the thread looks at the clock. So a spike larger than HL_TICK_BYTES is always
 * seen. Threads: any. */
#ifndef HL_TRACK_TIMELINE_H
#define HL_TRACK_TIMELINE_H

#include "track/thread.h"

enum { HL_TICK_BYTES = 64 << 10, HL_TICK_BYTES_PER_CALL = 64, HL_TICK_IDLE_NS = 10000000 };

/* For a new profile. */
void hl_timeline_reset(void);

/* The thread's countdown has run out. */
void hl_timeline_tick(struct hl_thread *thread);

/* Before a large change, which may be the first after a long rest: what was there until now is kept.
 * The thread's latch is held. */
void hl_timeline_before_change(struct hl_thread *thread);
/* The same, where RSS may also be at its highest. */
void hl_timeline_before_free(struct hl_thread *thread, size_t size);
void hl_timeline_before_unmapping(struct hl_thread *thread, size_t size);

/* Takes a last point. */
void hl_timeline_finish(void);

#endif
