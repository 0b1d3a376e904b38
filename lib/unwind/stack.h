/* stack.h: takes the native call stack of an allocation, and remembers it to make the next one cheap.
 *
 * A level is a remembered frame, with a hash of all frames from the root to it. Successive stacks of a thread
 * share most outer frames. So a walk goes outwards only until it meets a level of the last stack, and then
 * confirms that the return addresses of that level's callers are still in place. Unlike a walk's, those loads
 * do not depend on each other.
 *
 * A new frame may have guard pages where the last stack had return addresses. So whatever checks a remembered
 * stack reads a word only if a walk would read it too, or if a walk has read from the same page.
 *
 * Threads: each has its own struct hl_stack. Signals: a handler must not use one whose capture it has
 * interrupted. */
#ifndef HL_UNWIND_STACK_H
#define HL_UNWIND_STACK_H

#include "unwind/rules.h"
#include "unwind/signatures.h"
#include "unwind/step.h"

struct hl_level {
	uintptr_t sp, pc;
	uint64_t hash;
	uint32_t frame;
	uint32_t node; /* its node in the tree of stacks, cached by lib/track; 0 while the level is new */
	uintptr_t needed_fp; /* the frame pointer on which its callers rest; 0 if they rest on none */
	size_t word_count;   /* how many of the stack's `words` this level and its callers rest on */
#if HL_CPU_LINKS
	uintptr_t return_slot; /* the address that holds the caller's pc while the level is in place */
#endif
};

/* A frame that was walked, and is not yet a level. */
struct hl_walked {
	uintptr_t sp, pc;
	union hl_rule rule;
	uintptr_t fp; /* not set where the rule is HL_RULE_FROM_SP */
};

struct hl_stack {
	struct hl_signatures signatures;
	struct hl_level *levels; /* [0] is the root, whose `frame` is 0 or a marker such as HL_FRAME_CUT */
	struct hl_level *top;
	struct hl_level *beyond_page; /* a hint: the innermost level past the last walk's first page */
	uint64_t rules_generation;
	struct hl_stack_bounds bounds;
	struct hl_stack_word *words; /* those besides return addresses that the levels rest on */
	struct hl_walked *walked;
	uint32_t depth;
	uintptr_t outermost_sp;         /* the outermost frame's, after hl_stack_invalidate has cleared it */
	struct hl_calls *calls;         /* NULL except under enter-exit */
	struct hl_python_stack *python; /* NULL until there is Python */
};

/* The most frames of heapline's own that a backtrace() has inside the hook's caller. */
enum { HL_MAX_OWN_FRAMES = 16 };

/* If set, it is called after a capture that is the deepest yet on the thread's own stack. `top` is NULL if
 * the capture failed. */
extern HL_HIDDEN void (*hl_stack_on_deeper)(struct hl_stack *stack, const struct hl_level *top);

/* `memory` has hl_stack_memory_size bytes. */
size_t hl_stack_memory_size(uint32_t depth);
void hl_stack_init(struct hl_stack *stack, void *memory, uint32_t depth);

/* Makes the stack the calling thread's, and forgets what it held. */
void hl_stack_adopt(struct hl_stack *stack);

/* Forgets how deep the stack has been, so that the next capture counts as the deepest. The levels can still
 * be read. */
void hl_stack_measure_anew(struct hl_stack *stack);

/* Returns the innermost level, or NULL for lack of memory. The levels are valid until the next call. */
struct hl_level *hl_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* The key for a signature that starts at the hook. Those of different contexts are kept apart. */
HL_INLINE uint64_t hl_stack_key(const struct hl_stack *stack, const struct hl_hook_frame *hook,
                                const void *context)
{
	return hl_signature_key(hook, context, stack->signatures.generation + HL_LOAD(hl_rules.generation));
}

/* The slow part of hl_stack_offer. */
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

/* Whether the calling thread is certainly in no signal handler. It may be called while a capture is
 * interrupted. */
bool hl_stack_is_outside_handler(const struct hl_stack *stack);

/* Replaces the registers with those of the calling frame. The pc is a key as in rules.h. False if no unwind
 * table tells how. */
bool hl_stack_step(struct hl_registers *at, struct hl_stack_bounds *bounds);

/* Only without HL_CPU_UNWINDS: loads what backtrace() needs. Call it once, outside any hook. */
void hl_stack_prepare(void);

/* The address of the return address that shows the level to be in place. */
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

/* The level's stack pointer, or 0 if it is not known. */
HL_INLINE uintptr_t hl_stack_sp_of(const struct hl_stack *stack, const struct hl_level *level)
{
	return level == stack->levels + 1 && !level->sp ? stack->outermost_sp : level->sp;
}

/* The rest is for the files of this folder that take stacks. */

/* Finds the frame's CFA. False unless the rule is a short one and the CFA is at most `high`. */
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

/* Makes a new top level inside `caller`. NULL for lack of memory. Such levels cannot be confirmed, so call
 * hl_stack_invalidate after the last one. */
struct hl_level *hl_stack_put(struct hl_stack *stack, struct hl_level *caller, uintptr_t key, uintptr_t sp);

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

/* Makes the next walk go all the way to the root. The levels can still be read. */
HL_INLINE void hl_stack_invalidate(struct hl_stack *stack)
{
	stack->outermost_sp = stack->levels[1].sp;
	stack->levels[1].sp = 0;
	stack->beyond_page = stack->levels;
}

#endif
