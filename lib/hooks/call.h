/* call.h: how a hook gets at the thread's state. Each function here that succeeds holds the hook guard
 * (base/tls.h), which the caller must restore. `frame` is an address in the hook's frame. */
#ifndef HL_HOOKS_CALL_H
#define HL_HOOKS_CALL_H

#include "base/settings.h"
#include "base/tls.h"
#include "control/paths.h"
#include "control/start.h"
#include "track/thread.h"

struct hl_hook_call {
	enum hl_mode mode;
	/* on the general path, NULL if it has no state or was interrupted in a hook */
	struct hl_thread *thread;
	uintptr_t guard; /* to restore */
};

/* For a fast path of a profile. NULL unless the path is open and the thread is ready. */
HL_INLINE struct hl_thread *hl_call_begin_fast(enum hl_path path, const void *frame)
{
	uintptr_t guard = hl_tls.guard;

	if (HL_UNLIKELY(guard & 1 || !hl_path_is_open(path) ||
	                !hl_guard_hold((struct hl_thread *)guard, frame)))
		return NULL;
	if (!guard)
		__builtin_unreachable();
	return (struct hl_thread *)guard;
}

/* For the plain paths. False unless one is open and the thread is ready. */
HL_INLINE bool hl_call_begin_plain(struct hl_hook_call *call, const void *frame)
{
	/* The guard first: if a signal handler forks in between, the child must not pair its own thread with
	 * its parent's mode. */
	call->guard = hl_tls.guard;
	call->mode = HL_ACQUIRE(hl_current.paths) & (HL_PATH_PLAIN_COUNT | HL_PATH_PLAIN_PROFILE);
	call->thread = (struct hl_thread *)call->guard;
	if (HL_UNLIKELY(call->guard & 1) || HL_UNLIKELY(!call->mode))
		return false;
	HL_COUNT_FOR_TESTS("plain");
	return call->mode != HL_MODE_PROFILE || hl_guard_hold(call->thread, frame);
}

/* For the general path, in whatever state the process and the thread are: it starts either if need be.
 * False if the call is not to be recorded. */
HL_INLINE bool hl_call_begin(struct hl_hook_call *call, const void *frame)
{
	uintptr_t guard = hl_tls.guard;

	HL_COUNT_FOR_TESTS("general");
	call->mode = HL_ACQUIRE(hl_current.mode);
	call->thread = (struct hl_thread *)guard;
	if (HL_UNLIKELY(guard & 1 || call->mode <= HL_MODE_OFF)) {
		call->mode = guard == HL_GUARD_UNCOUNTED ? HL_MODE_OFF : hl_start();
		if (call->mode == HL_MODE_OFF)
			return false;
		call->thread = hl_start_thread(call->mode, (uintptr_t)frame);
	}
	call->guard = hl_tls.guard;
	/* An interrupted hook keeps its guard, and counting without a profile needs none. */
	return !call->thread || call->mode != HL_MODE_PROFILE || hl_guard_hold(call->thread, frame);
}

/* Whether the thread's allocations count, after filter:enabled, heapline_enable and heapline_disable. */
static inline bool hl_thread_records(void)
{
	return (bool)HL_SETTING(FILTER_ENABLED) != hl_tls.is_switched;
}

#endif
