/* The walk that can take any frame on any stack, and checks each address before it reads it. */
#include "unwind/walk.h"

#if HL_CPU_UNWINDS

size_t hl_walk_note_row_words(struct hl_stack *stack, struct hl_stack_word *words,
                              const struct hl_walked *frame)
{
	struct hl_step step = { .registers = { .pc = frame->pc, .sp = frame->sp, .fp = frame->fp } };
	struct hl_cfi_row row;

	if (!hl_rules_row(frame->rule, frame->pc, &row) || !hl_step_by_row(&step, &row, &stack->bounds))
		return 0;
	size_t count = HL_MIN(step.word_count, HL_STEP_WORDS);
	for (size_t i = 0; i < count; i++)
		words[count - 1 - i] = step.words[i];
	return count;
}

HL_NOINLINE struct hl_level *hl_walk_extend_with_fp(struct hl_stack *stack, struct hl_level *level,
                                                    const struct hl_walked *end)
{
	return hl_walk_extend(stack, level, end, true);
}

struct careful_walk {
	struct hl_step step;
	uintptr_t interrupted; /* HL_RULE_INTERRUPTED or 0 */
	bool is_reusable;
	bool may_be_past_end;             /* the walk may have left a coroutine's stack */
	struct hl_stack_bounds no_bounds; /* empty, so that the kernel is asked about each page */
};

static bool step_by_short_rule(struct hl_registers *at, union hl_rule rule, struct hl_stack_bounds *bounds)
{
	uintptr_t base = rule.kind == HL_RULE_FROM_SP ? at->sp : at->fp,
		  cfa = base + rule.cfa_words * HL_WORD;
	uintptr_t pc, fp = at->fp;

	if (base < at->sp || !hl_bounds_read(bounds, hl_rule_return_slot(rule, cfa), &pc) ||
	    (rule.fp_words != HL_RULE_FP_NOT_SAVED &&
	     !hl_bounds_read(bounds, hl_rule_fp_slot(rule, cfa), &fp)))
		return false;
	*at = (struct hl_registers){ .pc = hl_cpu_unsigned(pc), .sp = cfa, .fp = fp };
	return true;
}

/* hl_walk_confirm needs all words on the thread's own stack, and on x86 the return address just below the
 * CFA. */
static bool can_be_confirmed(const struct hl_step *step, const struct hl_stack_bounds *bounds)
{
	if (step->word_count > HL_STEP_WORDS ||
	    (!HL_CPU_LINKS && step->pc_address != step->registers.sp - HL_WORD))
		return false;
	for (unsigned i = 0; i < step->word_count; i++)
		if (!hl_bounds_contain(bounds, step->words[i].address))
			return false;
	return true;
}

static bool step_carefully(struct careful_walk *walk, union hl_rule rule, struct hl_stack_bounds *bounds)
{
	struct hl_registers *at = &walk->step.registers, callee = *at;
	struct hl_cfi_row row;
	bool may_lack_frame = HL_CPU_LINKS && walk->interrupted;

	if (walk->may_be_past_end)
		bounds = &walk->no_bounds;
	if (rule.kind <= HL_RULE_FROM_FP) {
		if (!step_by_short_rule(at, rule, bounds))
			return false;
	} else {
		if (!hl_rules_row(rule, at->pc | walk->interrupted, &row))
			return false;
		if (hl_rules_may_be_entry(&row, at->pc | walk->interrupted)) {
			walk->may_be_past_end = true;
			bounds = &walk->no_bounds;
		}
		if (!hl_step_by_row(&walk->step, &row, bounds))
			return false;
		walk->is_reusable &=
			rule.kind == HL_RULE_ROW && callee.fp && can_be_confirmed(&walk->step, bounds);
	}
	walk->interrupted = rule.kind == HL_RULE_SIGNAL ? HL_RULE_INTERRUPTED : 0;
	walk->is_reusable &= hl_bounds_contain(bounds, at->sp - HL_WORD);
	/* Only a signal may lead to another stack. Anything else that goes down would go round in circles. */
	return (at->sp > callee.sp || (may_lack_frame && at->sp == callee.sp) || walk->interrupted) &&
	       at->sp != UINTPTR_MAX && !(at->pc & HL_RULE_INTERRUPTED);
}

struct hl_level *hl_walk_carefully(struct hl_stack *stack, struct hl_registers at, struct hl_walked *next,
                                   struct hl_level *goal)
{
	struct careful_walk walk = { .step.registers = at,
		                     .is_reusable = hl_bounds_enter(&stack->bounds, at.sp) };
	const struct hl_registers *now = &walk.step.registers;
	uint32_t marker = 0;

	for (;;) {
		ptrdiff_t room = stack->walked + stack->depth - next;
		if (walk.is_reusable && hl_walk_meets(&goal, now->sp, now->pc) &&
		    (!goal->needed_fp || goal->needed_fp == now->fp) && hl_walk_has_room(stack, goal, room) &&
		    hl_walk_confirm(stack, &goal, goal))
			return hl_walk_extend_with_fp(stack, goal, next);
		if (!now->pc || !room) {
			marker = now->pc ? HL_FRAME_CUT : HL_FRAME_BROKEN;
			walk.is_reusable = false;
			break;
		}
		union hl_rule rule = hl_rules_get(now->pc | walk.interrupted);
		if (rule.kind == HL_RULE_UNKNOWN)
			return NULL;
		*next++ = (struct hl_walked){ now->sp, now->pc, rule, now->fp };
		if (rule.kind >= HL_RULE_OUTERMOST) {
			marker = rule.kind == HL_RULE_NONE ? HL_FRAME_BROKEN : 0;
			break;
		}
		if (!step_carefully(&walk, rule, &stack->bounds)) {
			marker = HL_FRAME_BROKEN;
			walk.is_reusable = false;
			break;
		}
	}
	/* Levels that cannot be reused need no dependencies, and to read those again might not be safe. */
	struct hl_level *root = hl_stack_set_root(stack, marker);
	struct hl_level *top = walk.is_reusable ? hl_walk_extend_with_fp(stack, root, next)
	                                        : hl_walk_extend(stack, root, next, false);
	if (!walk.is_reusable)
		hl_stack_invalidate(stack);
	return top;
}

struct hl_level *hl_walk_anew(struct hl_stack *stack, struct hl_registers at)
{
	uint64_t rules_generation = HL_ACQUIRE(hl_rules.generation);

	if (stack->rules_generation != rules_generation)
		hl_stack_invalidate(stack);
	stack->rules_generation = rules_generation;

	bool is_deeper = hl_bounds_deepen(&stack->bounds, at.sp);
	struct hl_level *top =
		hl_walk_carefully(stack, at, stack->walked, stack->levels[1].sp ? stack->top : stack->levels);
	if (is_deeper && hl_stack_on_deeper)
		hl_stack_on_deeper(stack, top);
	return top;
}

HL_NOINLINE bool hl_stack_is_outside_handler(const struct hl_stack *stack)
{
	struct careful_walk walk = { .step.registers = hl_hook_registers(HL_HOOK_FRAME) };
	struct hl_stack_bounds bounds = stack->bounds;
	union hl_rule rule;

	if (!hl_bounds_enter(&bounds, walk.step.registers.sp))
		return false;
	do
		rule = hl_rules_get(walk.step.registers.pc);
	while (rule.kind != HL_RULE_UNKNOWN && rule.kind < HL_RULE_SIGNAL &&
	       step_carefully(&walk, rule, &bounds) && walk.step.registers.pc);
	return rule.kind == HL_RULE_OUTERMOST;
}

bool hl_stack_step(struct hl_registers *at, struct hl_stack_bounds *bounds)
{
	struct careful_walk walk = { .step.registers = *at, .interrupted = at->pc & HL_RULE_INTERRUPTED };
	union hl_rule rule = hl_rules_get(at->pc);

	walk.step.registers.pc &= ~HL_RULE_INTERRUPTED;
	if (rule.kind == HL_RULE_UNKNOWN || rule.kind >= HL_RULE_OUTERMOST ||
	    !step_carefully(&walk, rule, bounds) || !walk.step.registers.pc ||
	    !hl_bounds_contain(bounds, walk.step.registers.sp - HL_WORD))
		return false;
	*at = walk.step.registers;
	at->pc |= walk.interrupted;
	return true;
}

#endif
