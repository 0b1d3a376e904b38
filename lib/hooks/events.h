/* events.h: the general path, which can record any call: under another allocator, a thread's first, a forked
 * child's, or one from a signal handler. */
#ifndef HL_HOOKS_EVENTS_H
#define HL_HOOKS_EVENTS_H

#include "unwind/stack.h"

/* Returns `block`. */
void *hl_event_alloc(void *block, size_t requested, const struct hl_hook_frame *hook);

/* These two make the real call as well. */
void hl_event_free(void *block);
void *hl_event_realloc(void *block, size_t requested, const struct hl_hook_frame *hook);

/* For the blocks of Python's pools, after the real call. Either block may be NULL, and the old one need not
 * be pooled. */
void hl_event_pooled(void *old, void *block, size_t requested, const struct hl_hook_frame *hook);

/* Where the calls go that fast.h has no path for: at first to the functions above. A call through a pointer
 * takes no more instructions than a direct one, so the other modes pay nothing for the paths that are put
 * here. */
extern HL_HIDDEN struct hl_other_paths {
	void *(*alloc)(void *block, size_t requested, const struct hl_hook_frame *hook);
	void (*free)(void *block);
	void *(*realloc)(void *block, size_t requested, const struct hl_hook_frame *hook);
} hl_other_paths;

#endif
