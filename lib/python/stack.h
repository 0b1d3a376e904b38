/* stack.h: takes the stack of a thread in a process that has Python.
 *
 * The thread remembers its last Python frames as levels, and hashes only those from the first that is at
 * another place. The native frames are walked only as far as the evaluation loop, and as a rule a trail
 * stands in for that. Threads and signals: as in stack.h. */
#ifndef HL_PYTHON_STACK_H
#define HL_PYTHON_STACK_H

#include "python/positions.h"

struct hl_python_stack_plan {
	enum {
		HL_PYTHON_STACK_NONE,
		HL_PYTHON_STACK_ONLY,
		HL_PYTHON_STACK_WITH_EXTENSION,
		HL_PYTHON_STACK_MIXED
	} frames;
	uint32_t depth;
	/* The first is for a thread that runs no Python code. The second must unwind. */
	struct hl_level *(*capture)(struct hl_stack *stack, const struct hl_hook_frame *hook);
	struct hl_level *(*unwind)(struct hl_stack *stack, const struct hl_hook_frame *hook);
	bool follows_trails; /* no setting asks for more of the native frames than a trail tells */
};

extern HL_HIDDEN struct hl_python_stack_plan hl_python_stack_plan;

/* A stack's innermost Python frame, and an extension's. */
enum { HL_INNER_FRAMES = 2 };

enum { HL_TRAIL_BITS = 8 };

struct hl_python_stack {
	uint64_t changes; /* of hl_python_stack_changes, those that its levels and trails have seen; or 0 */
	struct hl_level
		*top; /* up to here, a level's `sp` is a Python frame, and its `pc` that one's place */
	const char **frames;
	uint32_t *numbers;
	uint64_t rules_era;
	struct hl_trail trails[1 << HL_TRAIL_BITS]; /* by where they start */
	struct hl_level levels[];                   /* with `frame` 0 for a frame that is not shown */
};

/* As hl_stack_capture. The innermost level names the allocator, if the call came through one of Python's. */
struct hl_level *hl_python_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* The level of a frame, which may be NULL. Returns NULL if the stack is too deep, or for lack of memory. */
struct hl_level *hl_python_stack_follow(struct hl_python_stack *script, const char *frame);

/* For a trail that does not hold: its neighbour, or a new one. NULL if only a capture can tell the extension.
 */
const struct hl_trail *hl_python_stack_other_trail(const struct hl_stack *stack,
                                                   const struct hl_hook_frame *hook, size_t index);

/* The hook is within the stack's bounds, and the script has caught up. */
HL_INLINE const struct hl_trail *hl_python_stack_trail(const struct hl_stack *stack,
                                                       const struct hl_hook_frame *hook)
{
	size_t index =
		(uint32_t)(hook->return_address + (uintptr_t)hook) * 0x9e3779b1U >> (32 - HL_TRAIL_BITS);
	const struct hl_trail *trail = &stack->script->trails[index];

	return HL_LIKELY(hl_trail_holds(trail, stack, hook))
	               ? trail
	               : hl_python_stack_other_trail(stack, hook, index);
}

HL_INLINE uint64_t hl_python_stack_changes(void)
{
	return HL_LOAD(hl_python_positions.forget_count) + HL_LOAD(hl_rules.era);
}

HL_INLINE uint64_t hl_python_stack_hash_with(uint64_t callers, uint32_t frame)
{
	return frame ? hl_stack_hash(callers, frame) : callers;
}

/* The level of the callers of `frame`, the thread's innermost, where that is quick to tell, and else NULL.
 * The script and the frame may be NULL. `is_object` is the layout's. */
HL_INLINE const struct hl_level *hl_python_stack_callers(struct hl_python_stack *script, const char *frame,
                                                         bool is_object)
{
	const struct hl_python_layout *layout = &hl_python.layout;

	if (HL_UNLIKELY(!frame))
		return NULL;
	if (HL_UNLIKELY(!script || script->changes != hl_python_stack_changes()))
		return NULL;
	const char *caller = hl_pointer_at(frame, layout->frame.caller);
	const struct hl_level *level = script->top;
	for (; (uintptr_t)caller == level->sp; level--) {
		/* The same address by another way, so that one frame's loads need not wait for the last. */
		const char *same = (const char *)HL_LOAD(level->sp);
		if (level->pc != hl_destination_of(same, layout, is_object))
			break;
		caller = hl_pointer_at(same, layout->frame.caller);
	}
	if (HL_LIKELY(!caller && level == script->levels))
		return script->top;
	return hl_python_stack_follow(script, hl_pointer_at(frame, layout->frame.caller));
}

/* The hash of the level that hl_python_stack_capture would return, or 0 if only that can tell. The plan must
 * follow trails. */
HL_INLINE uint64_t hl_python_stack_hash(const struct hl_python_stack *script, const struct hl_level *callers,
                                        uintptr_t place, uint32_t extension, enum hl_domain domain)
{
	uint32_t number = hl_python_positions_known(place);
	uint64_t hash = hl_python_stack_hash_with(callers->hash, number == HL_PLACE_UNSEEN ? 0 : number);

	if (!number || hash == script->levels->hash)
		return 0;
	return hl_python_stack_hash_with(hl_python_stack_hash_with(hash, extension),
	                                 domain ? HL_INTERPRETER_FRAME + domain : 0);
}

#endif
