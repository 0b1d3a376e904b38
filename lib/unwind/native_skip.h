/* native_skip.h: walks a few frames, through code that is of no interest, and finds what called it.
 * A walk leaves a trail, which tells with a few independent loads that a later one would go the same way.
 * Threads and signals: as in stack.h. */
#ifndef HL_UNWIND_NATIVE_SKIP_H
#define HL_UNWIND_NATIVE_SKIP_H

#include "unwind/stack.h"

struct hl_code {
	uintptr_t start, size;
};

HL_INLINE bool hl_code_has_call(struct hl_code code, uintptr_t return_address)
{
	return return_address - 1 - code.start < code.size;
}

/* Code whose frames are of no interest, and the parts of it past which nothing is. */
struct hl_native_skip {
	struct hl_code whole, ends[2];
};

HL_INLINE bool hl_native_skip_ends_at(const struct hl_native_skip *passage, uintptr_t return_address)
{
	return hl_code_has_call(passage->ends[0], return_address) ||
	       hl_code_has_call(passage->ends[1], return_address);
}

enum { HL_TRAIL_WORDS = 10, HL_TRAIL_USUAL_WORDS = 4 };

/* The stack's words that a walk went by. The first is the hook's return address, and it fills what is left.
 */
struct hl_trail {
	uintptr_t values[HL_TRAIL_WORDS];
	uint16_t offsets[HL_TRAIL_WORDS]; /* from the hook's frame */
	uint16_t count, last_offset;
	uint32_t frame; /* the innermost one outside the passage; 0 if an end came first */
	const struct hl_hook_frame *only_for; /* set if the offsets rest on a frame pointer */
} HL_CACHE_LINE;

/* False if only a capture can tell the frame. In both, the hook is within the stack's bounds. */
bool hl_native_skip_walk(const struct hl_native_skip *passage, const struct hl_stack *stack,
                         const struct hl_hook_frame *hook, struct hl_trail *trail);

/* No word is read unless those before it hold: see stack.h. */
HL_INLINE bool hl_trail_holds(const struct hl_trail *trail, const struct hl_stack *stack,
                              const struct hl_hook_frame *hook)
{
	uintptr_t base = (uintptr_t)hook;

	if (HL_UNLIKELY(trail->values[0] != hook->return_address) ||
	    HL_UNLIKELY(base + trail->last_offset >= stack->bounds.high) ||
	    (trail->only_for && trail->only_for != hook))
		return false;
#pragma GCC unroll 4
	for (int i = 1; i < HL_TRAIL_USUAL_WORDS; i++)
		if (HL_UNLIKELY(trail->values[i] != hl_word_at(base + trail->offsets[i])))
			return false;
	for (int i = HL_TRAIL_USUAL_WORDS; i < trail->count; i++)
		if (HL_UNLIKELY(trail->values[i] != hl_word_at(base + trail->offsets[i])))
			return false;
	return true;
}

/* The part of a function that its compiler has moved away, because it seldom runs. Empty if there is none. */
struct hl_code hl_native_skip_cold_part(const struct hl_object *object, struct hl_code function);

#endif
