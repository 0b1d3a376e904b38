/* call.h: how the general path enters the library, whatever state the process and the thread are in. */
#ifndef HL_HOOKS_CALL_H
#define HL_HOOKS_CALL_H

#include "base/settings.h"
#include "base/tls.h"
#include "control/start.h"

struct hl_call {
	enum hl_mode mode;
	struct hl_thread *thread; /* may be NULL */
	uintptr_t latch;          /* to restore */
};

/* False unless the thread is ready and no special feature is on. */
HL_INLINE bool hl_call_begin_plain(struct hl_call *call, const void *frame)
{
	call->latch = hl_tls.latch;
	call->mode = HL_ACQUIRE(hl_current.plain_mode);
	call->thread = (struct hl_thread *)call->latch;
	if (HL_UNLIKELY(call->latch & 1 || call->mode <= HL_MODE_OFF))
		return false;
	return call->mode != HL_MODE_PROFILE || hl_latch_hold(call->thread, frame);
}

/* For a short path of a profile. NULL unless the thread is ready. Then its latch is held. */
HL_INLINE struct hl_thread *hl_call_begin_short(const void *frame)
{
	uintptr_t latch = hl_tls.latch;

	if (HL_UNLIKELY(latch & 1 || HL_LOAD(hl_current.mode) != HL_MODE_PROFILE ||
	                !hl_latch_hold((struct hl_thread *)latch, frame)))
		return NULL;
	if (!latch)
		__builtin_unreachable();
	return (struct hl_thread *)latch;
}

static inline bool hl_thread_records(void)
{
	return (bool)HL_SETTING(FILTER_ENABLED) != hl_tls.is_switched;
}

/* False if the call is not to be recorded. */
HL_INLINE bool hl_call_begin(struct hl_call *call, const void *frame)
{
	uintptr_t latch = hl_tls.latch;

	call->mode = HL_ACQUIRE(hl_current.mode);
	call->thread = (struct hl_thread *)latch;
	if (HL_UNLIKELY(latch & 1 || call->mode <= HL_MODE_OFF)) {
		call->mode = latch == HL_LATCH_UNCOUNTED ? HL_MODE_OFF : hl_start();
		if (call->mode == HL_MODE_OFF)
			return false;
		call->thread = hl_start_thread(call->mode, (uintptr_t)frame);
	}
	call->latch = hl_tls.latch;
	/* An interrupted hook keeps its latch, and counting alone needs none. */
	return !call->thread || call->mode != HL_MODE_PROFILE || hl_latch_hold(call->thread, frame);
}

#endif
