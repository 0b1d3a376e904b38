/* timeline.h: the heap over time, and the work that is due now and then.
 *
 * With no thread or timer of its own, the library sees time pass only in hooks. Each call takes its size off
 * the thread's countdown. At zero the thread ticks: it reads the clock, and takes a point, a moment or a
 * sample of RSS if one is due. So a spike larger than HL_TICK_BYTES is always seen. Threads: any. */
#ifndef HL_TRACK_TIME_TIMELINE_H
#define HL_TRACK_TIME_TIMELINE_H

#include "common/format/space.h"
#include "track/thread.h"

enum { HL_TICK_BYTES = 64 << 10, HL_TICK_BYTES_PER_CALL = 64, HL_TICK_IDLE_NS = 10000000 };

/* Called at each tick. Returns how far the countdown may run until the next tick. `released` is the size of a
 * block that is about to be freed or unmapped, or 0, or HL_IS_GROWING if a mapping was made and is not
 * counted yet. */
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

/* While this is held, no point or moment is taken. */
extern HL_HIDDEN struct hl_lock hl_timeline_lock;

/* For a signal handler that interrupted the thread's update: makes the interrupted hook end with a tick. */
void hl_timeline_hurry(struct hl_thread *thread);

/* Call it when the thread's countdown has run out. */
void hl_timeline_tick(struct hl_thread *thread);

/* Call these before a large change, with the hook guard held. The change may be the first after a long rest,
 * so the state until now is sampled. */
void hl_timeline_before_change(struct hl_thread *thread);
/* Before a block of any space is released, RSS may also be at its highest. */
void hl_timeline_before_release(struct hl_thread *thread, size_t size, enum hl_space space);
/* Call it when RSS has a new peak and is about to fall, with the hook guard held. */
void hl_timeline_note_spike(void);

/* For a look outside the allocation hooks (pages/looks.h), with the hook guard held. They do what is due, as
 * a tick does, since a program with an allocator of its own may hardly call malloc. */
void hl_timeline_follow_pages(struct hl_thread *thread);
void hl_timeline_before_pages_go(struct hl_thread *thread);

/* Takes a last point, and notes the usage in the header. False if it could not. */
bool hl_timeline_finish(void);

#endif
