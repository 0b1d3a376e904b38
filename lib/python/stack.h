/* stack.h: takes a thread's whole stack: with Python's frames if the process has Python, and else natively.
 *
 * The thread remembers its last Python frames as levels, and hashes only those inside the outermost one that
 * has moved. By default, the only native frame is the extension function that allocated. A native skip finds
 * it, and as a rule its signature saves the walk. Threads and signals: as in unwind/stack.h. */
#ifndef HL_PYTHON_STACK_H
#define HL_PYTHON_STACK_H

#include "python/positions.h"
#include "python/waits.h"

/* A thread's last Python stack. In a level up to `top`, `sp` is a Python frame, `pc` is its position, and
 * `frame` is 0 if it is not shown. */
struct hl_python_stack {
	uint64_t changes; /* hl_python_stack_changes as of its levels; 0 if they are no Python frames */
	struct hl_level *top;
	const char **frames; /* scratch space, for stack:depth of them */
	uint32_t *numbers;   /* scratch space, for a struct hl_stack_merge */
	struct hl_worker worker;
	struct hl_waiter *waiter; /* NULL until the thread first waits */
	bool is_end_watched;      /* hooks/gil.c's */
	struct hl_level levels[];
};

/* Starts with no frames known, native or Python's. */
void hl_capture_reset(hl_module_watcher *watch);

/* As hl_capture_native. If the call came through one of Python's allocators, the innermost level names it.
 * A worker gets the Python frames of the thread that waits for it (waits.h). */
struct hl_level *hl_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* Whether the settings ask for Python's frames. */
bool hl_python_stack_is_wanted(void);

struct hl_python_stack *hl_python_stack_make(struct hl_stack *stack);

/* NULL for lack of memory. */
HL_INLINE struct hl_python_stack *hl_python_stack_of(struct hl_stack *stack)
{
	return HL_LIKELY(stack->python) ? stack->python : hl_python_stack_make(stack);
}

/* The rest is for the cell cache, which works out the hash that hl_capture would give. */

/* Whether the settings allow that. */
bool hl_python_stack_is_cacheable(void);

/* Makes the levels those of `frame`, which may be NULL, and its callers. Returns the innermost level, or NULL
 * if the stack is too deep or memory is short. */
struct hl_level *hl_python_stack_follow(struct hl_python_stack *python, const char *frame);

/* Finds the signature of the native skip from the hook. Its value is the extension's frame, or 0 for none.
 * False if only a capture can tell the extension. */
bool hl_python_stack_skip(struct hl_stack *stack, const struct hl_hook_frame *hook,
                          struct hl_signature *skip);

/* The hash of a stack with these parts, or 0 if only hl_capture can tell. */
uint64_t hl_python_stack_hash(const struct hl_python_stack *python, const struct hl_level *callers,
                              uintptr_t position, uint32_t extension, enum hl_domain domain);

/* Grows whenever a position or a return address may have come to mean something else. */
HL_INLINE uint64_t hl_python_stack_changes(void)
{
	return HL_LOAD(hl_python_positions.forget_count) + HL_LOAD(hl_rules.generation);
}

/* The level of the caller of `frame`, the thread's innermost Python frame. NULL if only hl_capture can tell,
 * or if `python` or `frame` is NULL. `form` is the layout's. */
HL_INLINE const struct hl_level *hl_python_stack_callers(struct hl_python_stack *python, const char *frame,
                                                         enum hl_position_form form)
{
	const struct hl_python_layout *layout = &hl_python.layout;

	if (HL_UNLIKELY(!frame))
		return NULL;
	HL_KEEP_BRANCH();
	if (HL_UNLIKELY(!python || python->changes != hl_python_stack_changes()))
		return NULL;
	const char *caller = hl_pointer_at(frame, layout->frame.caller);
	const struct hl_level *level = python->top;
	for (; (uintptr_t)caller == level->sp; level--) {
		/* It equals `caller`, but comes from the level, so that no frame's loads wait for its
		 * callee's. */
		const char *same = (const char *)HL_LOAD(level->sp);
		if (level->pc != hl_python_position_of(same, form))
			break;
		caller = hl_pointer_at(same, layout->frame.caller);
	}
	if (!python->top)
		__builtin_unreachable();
	if (HL_LIKELY(!caller && level == python->levels))
		return python->top;
	return hl_python_stack_follow(python, hl_pointer_at(frame, layout->frame.caller));
}

#endif
