/* events.h: the general path, which can record any call: one under another allocator, a thread's first, a
 * forked child's, or one from a signal handler. Each function first tries the plain path
 * (control/paths.h). */
#ifndef HL_HOOKS_EVENTS_H
#define HL_HOOKS_EVENTS_H

#include "unwind/cpu.h"

/* After the real call. Returns `block`. */
void *hl_event_alloc(void *block, size_t requested, const struct hl_hook_frame *hook);

/* Before the real call, for a free by another of the allocator's functions. */
void hl_event_forget(void *block);

/* These two make the real call themselves. */
void hl_event_free(void *block);
void *hl_event_realloc(void *block, size_t requested, const struct hl_hook_frame *hook);

/* Where a call goes if fast.h has no path for it: to the functions above, until sampling or Python puts its
 * own fast paths here. A call through a pointer takes no more instructions than a direct one, so those paths
 * cost other processes nothing. */
extern HL_HIDDEN struct hl_indirect_paths {
	void *(*alloc)(void *block, size_t requested, const struct hl_hook_frame *hook);
	void (*free)(void *block);
	void *(*realloc)(void *block, size_t requested, const struct hl_hook_frame *hook);
} hl_indirect_paths;

#endif
