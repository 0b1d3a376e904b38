/* call.h: how the general path enters the library, whatever state the process and the thread are in. */
#ifndef HL_HOOKS_CALL_H
#define HL_HOOKS_CALL_H

#include "base/settings.h"
#include "base/tls.h"
#include "control/start.h"

struct hl_hook_call {
	enum hl_mode mode;
	struct hl_thread *thread; /* may be NULL */
	uintptr_t guard;          /* to restore */
};

/* False unless the thread is ready and no special feature is on. */
HL_INLINE bool hl_call_begin_plain(struct hl_hook_call *call, const void *frame)
{
	call->guard = hl_tls.guard;
	call->mode = HL_ACQUIRE(hl_current.plain_mode);
	call->thread = (struct hl_thread *)call->guard;
	if (HL_UNLIKELY(call->guard & 1 || call->mode <= HL_MODE_OFF))
		return false;
	return call->mode != HL_MODE_PROFILE || hl_guard_hold(call->thread, frame);
}

/* For a short path of a profile. NULL unless the thread is ready. Then its guard is held. */
HL_INLINE struct hl_thread *hl_call_begin_short(const void *frame)
{
	uintptr_t guard = hl_tls.guard;

	if (HL_UNLIKELY(guard & 1 || HL_LOAD(hl_current.mode) != HL_MODE_PROFILE ||
	                !hl_guard_hold((struct hl_thread *)guard, frame)))
		return NULL;
	if (!guard)
		__builtin_unreachable();
	return (struct hl_thread *)guard;
}

static inline bool hl_thread_records(void)
{
	return (bool)HL_SETTING(FILTER_ENABLED) != hl_tls.is_switched;
}

/* False if the call is not to be recorded. */
HL_INLINE bool hl_call_begin(struct hl_hook_call *call, const void *frame)
{
	uintptr_t guard = hl_tls.guard;

	call->mode = HL_ACQUIRE(hl_current.mode);
	call->thread = (struct hl_thread *)guard;
	if (HL_UNLIKELY(guard & 1 || call->mode <= HL_MODE_OFF)) {
		call->mode = guard == HL_GUARD_UNCOUNTED ? HL_MODE_OFF : hl_start();
		if (call->mode == HL_MODE_OFF)
			return false;
		call->thread = hl_start_thread(call->mode, (uintptr_t)frame);
	}
	call->guard = hl_tls.guard;
	/* An interrupted hook keeps its guard, and counting alone needs none. */
	return !call->thread || call->mode != HL_MODE_PROFILE || hl_guard_hold(call->thread, frame);
}

#endif
