/* trace.h: every event, in a file of its own. One lock puts them in order: an allocation is added after the
 * real call and a free before it, and a call that does both is made with the lock held.
 * Threads: any. `thread` is the caller's, or NULL. */
#ifndef HL_TRACK_TRACE_H
#define HL_TRACK_TRACE_H

#include "common/format/trace.h"
#include "track/thread.h"

/* For a new profile. */
void hl_trace_reset(void);
/* At exit, and before an exec, which may fail. */
void hl_trace_flush(void);
/* The profile, or a copy that stands for it, now has this path. */
void hl_trace_follow(const char *profile);

/* Takes the stack, so it needs the thread's guard, and must come before hl_trace_begin. */
uint32_t hl_trace_node(struct hl_thread *thread, const struct hl_hook_frame *hook);

/* False if the event is lost. Otherwise hl_trace_end must follow, which adds the event unless its call is 0,
 * and fills in its time and thread. */
bool hl_trace_begin(void);
void hl_trace_end(const struct hl_thread *thread, struct hl_trace_event *event);

static inline void hl_trace_add(const struct hl_thread *thread, struct hl_trace_event *event)
{
	if (hl_trace_begin())
		hl_trace_end(thread, event);
}

#endif
