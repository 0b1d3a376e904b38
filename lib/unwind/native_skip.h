/* native_skip.h: walks outwards through code whose frames are of no interest, such as an interpreter's, to
 * the first frame outside it. Threads and signals: as in stack.h. */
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

/* `whole` is the code to skip. At a frame in one of the `ends`, which lie within it, the walk stops. */
struct hl_native_skip {
	struct hl_code whole, ends[2];
};

HL_INLINE bool hl_native_skip_ends_at(const struct hl_native_skip *skip, uintptr_t return_address)
{
	return hl_code_has_call(skip->ends[0], return_address) ||
	       hl_code_has_call(skip->ends[1], return_address);
}

/* Walks from the recorder's hook, which must be within the stack's bounds, and records the words that it
 * rests on. *frame is the first frame outside the code, or 0 if an end came first. False if only a capture
 * can tell. */
bool hl_native_skip_walk(const struct hl_native_skip *skip, const struct hl_stack *stack,
                         struct hl_signature_recorder *recorder, uint32_t *frame);

/* The part of a function that its compiler has moved away, because it seldom runs. Empty if there is none. */
struct hl_code hl_native_skip_cold_part(const struct hl_object *object, struct hl_code function);

#endif
