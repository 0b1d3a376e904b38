/* saved_stack.h: a copy of a stack's frames, which outlasts the next capture. Most such stacks are never
 * charged, so they stay out of the profile until one is. Threads: each has its own. */
#ifndef HL_TRACK_PAGES_SAVED_STACK_H
#define HL_TRACK_PAGES_SAVED_STACK_H

#include "unwind/stack.h"

struct hl_saved_stack {
	uint64_t hash;
	uint32_t *frames; /* the root's marker, and then from the outermost frame inwards */
	uint32_t count;   /* 0 if there is no stack */
};

/* How many `frames` need room. */
uint32_t hl_saved_stack_room(void);

/* `top` may be NULL. */
void hl_saved_stack_set(struct hl_saved_stack *saved, const struct hl_level *top);
void hl_saved_stack_copy(struct hl_saved_stack *saved, const struct hl_saved_stack *source);

/* How many of their first `frames` are the same. */
uint32_t hl_saved_stack_common(const struct hl_saved_stack *a, const struct hl_saved_stack *b);

/* The innermost level of the first `count` frames, or NULL for lack of memory. All threads share the levels,
 * which are valid until the next call. */
struct hl_level *hl_saved_stack_levels(const struct hl_saved_stack *saved, uint32_t count);

#endif
