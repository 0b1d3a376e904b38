/* timeline.h: the heap over time, in a bounded number of points.
 *
 * With no thread or timer of its own, the library sees time pass only in calls. Each call takes its size off
 * a countdown, and at zero the thread looks at the clock. So a spike larger than HL_TICK_BYTES is always
 * seen. Threads: any. */
#ifndef HL_TRACK_TIME_TIMELINE_H
#define HL_TRACK_TIME_TIMELINE_H

#include "common/format/space.h"
#include "track/thread.h"

enum { HL_TICK_BYTES = 64 << 10, HL_TICK_BYTES_PER_CALL = 64, HL_TICK_IDLE_NS = 10000000 };

/* Looks at the process from inside a call, and returns how far the countdown may run until the next look.
 * `released` is the size of a block or mapping that is about to go, or 0, or HL_IS_GROWING where one has been
 * made and is not counted yet. */
enum { HL_IS_GROWING = -1 };
typedef int64_t hl_timeline_watcher(struct hl_thread *thread, uint64_t now_ns, int64_t released);

/* The bytes allocated and freed so far, each thread's as of its last tick. Kept only while there is a
 * watcher. */
extern HL_HIDDEN struct hl_cumulative {
	int64_t allocated, freed;
} hl_cumulative;

/* For a new profile, which has no watcher. If the profile is lost, the next tick calls `on_damage`. */
void hl_timeline_reset(void (*on_damage)(void));
void hl_timeline_watch(hl_timeline_watcher *watcher);

/* Keeps points and moments from being taken meanwhile. */
__attribute__((warn_unused_result)) bool hl_timeline_lock(void);
void hl_timeline_unlock(void);

/* For a signal handler that interrupted the thread's update: the same call then ends with a tick. */
void hl_timeline_hurry(struct hl_thread *thread);

/* The thread's countdown has run out. */
void hl_timeline_tick(struct hl_thread *thread);

/* Before a large change, which may be the first after a long rest: what was there until now is kept.
 * The thread's guard is held. */
void hl_timeline_before_change(struct hl_thread *thread);
/* The same, where RSS may also be at its highest. */
void hl_timeline_before_free(struct hl_thread *thread, size_t size);
void hl_timeline_before_release(struct hl_thread *thread, size_t size, enum hl_space space);
/* RSS has a new peak, and is about to fall. The thread's guard is held. */
void hl_timeline_note_spike(void);

/* Takes a last point, and notes the usage in the header. False if it could not. */
bool hl_timeline_finish(void);

#endif
