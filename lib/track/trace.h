/* trace.h: logs every event to a file of its own. One lock orders the events: an allocation is logged after
 * the real call and a free before it, and a call that does both is made with the lock held. Threads: any.
 * `thread` is the caller's, or NULL. */
#ifndef HL_TRACK_TRACE_H
#define HL_TRACK_TRACE_H

#include "store/trace_file.h"
#include "track/thread.h"

/* Captures and stores the caller's stack. It needs the hook guard, and must come before hl_trace_begin. */
uint32_t hl_trace_node(struct hl_thread *thread, const struct hl_hook_frame *hook);

/* After hl_trace_begin: fills in the event's time and thread, logs it unless its call is 0, and unlocks. */
void hl_trace_end(const struct hl_thread *thread, struct hl_trace_event *event);

static inline void hl_trace_add(const struct hl_thread *thread, struct hl_trace_event *event)
{
	if (hl_trace_begin())
		hl_trace_end(thread, event);
}

#endif
