/* stack.h: takes the call stack of an allocation, and remembers it to make the next one cheap.
 *
 * Successive stacks of a thread share most outer frames. So a walk goes outwards only until it meets a level
 * of the last stack, and then confirms that the return addresses of that level's callers are still in place.
 * Those loads do not depend on each other. Each level holds a hash of all frames from the root.
 *
 * A frame may have guard pages in it, where the last stack had return addresses. So whatever remembers a
 * stack reads a word only if a walk would read it too, or if it shares a page with one that a walk has read.
 *
 * Threads: one struct for each. Signals: not safe while a capture of the same struct is interrupted. */
#ifndef HL_UNWIND_STACK_H
#define HL_UNWIND_STACK_H

#include "unwind/rules.h"
#include "unwind/signatures.h"
#include "unwind/step.h"

struct hl_level {
	uintptr_t sp, pc;
	uint64_t hash;
	uint32_t frame;
	uint32_t node;       /* for the caller to use; 0 whenever the level is new */
	uintptr_t needed_fp; /* what the frame pointer must be for the callers to hold; 0 for anything */
	size_t word_count;   /* of the stack's words, those that this level and its callers rest on */
#if HL_CPU_LINKS
	uintptr_t return_slot; /* of a word that holds the caller's pc while the level is in place */
#endif
};

/* A frame that was walked, and is not yet a level. */
struct hl_walked {
	uintptr_t sp, pc;
	union hl_rule rule;
	uintptr_t fp; /* not kept where the rule is HL_RULE_FROM_SP */
};

struct hl_stack {
	struct hl_signatures signatures;
	struct hl_level
		*levels; /* the first is no frame: its `frame` is 0, HL_FRAME_CUT or HL_FRAME_BROKEN */
	struct hl_level *top;
	struct hl_level *beyond_page; /* the innermost level beyond the last walk's first page: a hint */
	uint64_t rules_generation;
	struct hl_stack_bounds bounds;
	struct hl_stack_word *words; /* saved frame pointers and the like */
	struct hl_walked *walked;
	uint32_t depth;
	uintptr_t outermost_sp;         /* what hl_stack_invalidate took from the outermost frame */
	struct hl_calls *calls;         /* NULL unless they are kept */
	struct hl_python_stack *python; /* NULL until there is Python */
};

/* The most frames that a list of return addresses has before the hook's caller. */
enum { HL_MAX_OWN_FRAMES = 16 };

/* If set, it is called after a capture that is the deepest yet on the thread's own stack. `top` may be NULL.
 */
extern HL_HIDDEN void (*hl_stack_on_deeper)(struct hl_stack *stack, const struct hl_level *top);

/* `memory` has hl_stack_memory_size bytes. */
size_t hl_stack_memory_size(uint32_t depth);
void hl_stack_init(struct hl_stack *stack, void *memory, uint32_t depth);

/* Makes the stack the calling thread's, and forgets what it held. */
void hl_stack_adopt(struct hl_stack *stack);

/* Forgets how deep the stack has been. The levels can still be read. */
void hl_stack_measure_anew(struct hl_stack *stack);

/* Returns the innermost level, or NULL for lack of memory. The levels are valid until the next call. */
struct hl_level *hl_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* The key for a signature that starts at the hook. Those of different contexts are kept apart. */
HL_INLINE uint64_t hl_stack_key(const struct hl_stack *stack, const struct hl_hook_frame *hook,
                                const void *context)
{
	return hl_signature_key(hook, context, stack->signatures.generation + HL_LOAD(hl_rules.generation));
}

void hl_stack_record(struct hl_stack *stack, const struct hl_hook_frame *hook, const void *context,
                     uint32_t value);

/* After hl_stack_capture: offers the stack for a signature, which hl_stack_key then finds. Only some offers
 * are taken, so it is the frequent stacks that soon have one. */
HL_INLINE void hl_stack_offer(struct hl_stack *stack, const struct hl_hook_frame *hook, const void *context,
                              uint32_t value)
{
	if (HL_UNLIKELY(--stack->signatures.countdown < 0))
		hl_stack_record(stack, hook, context, value);
}

/* Whether the caller is certainly in no signal handler. Works while a capture is interrupted. */
bool hl_stack_is_outside_handler(const struct hl_stack *stack);

/* Replaces the registers with the caller's. The pc is a key of rules.h. False if no unwind table tells how.
 */
bool hl_stack_step(struct hl_registers *at, struct hl_stack_bounds *bounds);

/* Loads what capturing needs. Call it once, outside any hook. */
void hl_stack_prepare(void);

/* The word on the stack that shows the level to be in place. */
HL_INLINE uintptr_t hl_level_slot(const struct hl_level *level)
{
#if HL_CPU_LINKS
	return level->return_slot;
#else
	return level->sp - sizeof level->sp;
#endif
}

HL_INLINE bool hl_level_is_in_place(const struct hl_level *level)
{
	return hl_cpu_unsigned(hl_word_at(hl_level_slot(level))) == level[-HL_CPU_LINKS].pc;
}

/* 0 if it is not known. */
HL_INLINE uintptr_t hl_stack_sp_of(const struct hl_stack *stack, const struct hl_level *level)
{
	return level == stack->levels + 1 && !level->sp ? stack->outermost_sp : level->sp;
}

/* For the files that take stacks. */

/* False unless the rule is a short one that stays below `high`. */
HL_INLINE bool hl_rule_find_cfa(union hl_rule rule, uintptr_t sp, uintptr_t fp, uintptr_t high,
                                uintptr_t *cfa)
{
	*cfa = sp + rule.cfa_words * sizeof(uintptr_t);
	if (HL_UNLIKELY(rule.kind != HL_RULE_FROM_SP)) {
		if (rule.kind != HL_RULE_FROM_FP || fp - sp >= high - sp || fp % sizeof(uintptr_t))
			return false;
		*cfa = fp + rule.cfa_words * sizeof(uintptr_t);
	}
	return HL_LIKELY(*cfa <= high);
}

/* Makes a new top level inside `caller`. NULL for lack of memory. hl_stack_invalidate must follow the last.
 */
struct hl_level *hl_stack_put(struct hl_stack *stack, struct hl_level *caller, uintptr_t key, uintptr_t sp);

HL_INLINE void hl_stack_tell_deeper(struct hl_stack *stack, const struct hl_level *top)
{
	if (hl_stack_on_deeper)
		hl_stack_on_deeper(stack, top);
}

HL_INLINE uint64_t hl_stack_hash(uint64_t callers, uint32_t frame)
{
	return hl_map_key(callers ^ frame);
}

HL_INLINE struct hl_level hl_level_root(uint32_t marker)
{
	return (struct hl_level){ .sp = UINTPTR_MAX,
		                  .hash = hl_stack_hash(0x243f6a8885a308d3U, marker),
		                  .frame = marker };
}

HL_INLINE bool hl_level_is_root(const struct hl_level *level)
{
	return level->sp == UINTPTR_MAX;
}

HL_INLINE struct hl_level *hl_stack_set_root(struct hl_stack *stack, uint32_t marker)
{
	*stack->levels = hl_level_root(marker);
	return stack->levels;
}

/* No level is confirmed next time, but all can still be read. */
HL_INLINE void hl_stack_invalidate(struct hl_stack *stack)
{
	stack->outermost_sp = stack->levels[1].sp;
	stack->levels[1].sp = 0;
	stack->beyond_page = stack->levels;
}

#endif
