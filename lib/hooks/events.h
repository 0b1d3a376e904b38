/* events.h: what every hook does around the real call. The common case, counting under glibc's allocator, is
 * inline. The rest is a call away. */
#ifndef HL_HOOKS_EVENTS_H
#define HL_HOOKS_EVENTS_H

#include "base/allocator.h"
#include "base/tls.h"
#include "control/mode.h"
#include "track/count.h"

/* The walk starts from the exported function's own frame, so that one must still be there: no tail calls. */
#define HL_HOOK_FRAME ((const struct hl_hook_frame *)__builtin_frame_address(0))

void hl_event_alloc(void *block, size_t requested, const struct hl_hook_frame *hook);
/* These two make the real call as well. */
void hl_event_free(void *block);
void *hl_event_realloc(void *block, size_t requested, const struct hl_hook_frame *hook);

/* The caller's state if it is ready and the mode is `mode`, else NULL. */
HL_INLINE struct hl_thread *hl_fast_thread(enum hl_mode mode)
{
	uintptr_t latch = hl_tls.latch;

	if (HL_LOAD(hl_current.fast_mode) != mode || latch & 1)
		return NULL;
	if (!latch)
		__builtin_unreachable();
	return (struct hl_thread *)latch;
}

/* Returns `block`, which may be NULL. */
HL_INLINE void *hl_allocated(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(!block))
		return NULL;
	struct hl_thread *thread = hl_fast_thread(HL_MODE_COUNT);
	if (!thread)
		hl_event_alloc(block, requested, hook);
	else if (HL_UNLIKELY(!hl_count_alloc(thread, hl_glibc_usable_size(block))))
		hl_peak_exceeded(thread);
	return block;
}

HL_INLINE void hl_release(void *block)
{
	if (!block)
		return;
	struct hl_thread *thread = hl_fast_thread(HL_MODE_COUNT);
	if (!thread) {
		hl_event_free(block);
		return;
	}
	hl_count_free(thread, hl_glibc_usable_size(block));
	hl_real.free(block);
}

#endif
