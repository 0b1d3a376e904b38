/* Walks stacks. The quick walk takes short rules on the thread's own stack, which is nearly all there
 * is. The careful walk takes over for anything else. */
#include "unwind/cpu.h"
#include "unwind/stack.h"

#if HL_CPU_UNWINDS

enum { WORD = sizeof(uintptr_t) };

/* Moves *confirmed outwards, past the levels that the walk has passed or that differ from this frame. */
HL_INLINE bool meets(struct hl_level **confirmed, uintptr_t sp, uintptr_t pc, uintptr_t fp)
{
	struct hl_level *level = *confirmed;

	for (; level->sp <= sp; level--) {
		if (level->sp == sp && level->pc == pc && (!level->needed_fp || level->needed_fp == fp)) {
			*confirmed = level;
			return true;
		}
	}
	*confirmed = level;
	return false;
}

static void add_reading(struct hl_stack *stack, struct hl_level *level, uintptr_t address, uintptr_t value)
{
	stack->readings[level->reading_count++] = (struct hl_reading){ address, value };
}

/* Takes the step once more, to learn which words it read. */
static HL_COLD void note_row_readings(struct hl_stack *stack, struct hl_level *level,
                                      const struct hl_walked *frame)
{
	struct hl_step step = { .registers = { .pc = frame->pc, .sp = frame->sp, .fp = frame->fp } };
	struct hl_cfi_row row;

	level->needed_fp = frame->fp;
	if (hl_rules_row(frame->rule, frame->pc, &row) && hl_step_by_row(&step, &row, &stack->bounds))
		for (unsigned i = 0; i < HL_MIN(step.reading_count, HL_STEP_READINGS); i++)
			add_reading(stack, level, step.readings[i].address, step.readings[i].value);
}

/* Notes what a new level's link to its caller rests on, besides the return address. */
HL_INLINE void note_frame_pointer(struct hl_stack *stack, struct hl_level *level,
                                  const struct hl_walked *frame)
{
	const struct hl_level *caller = level - 1;
	union hl_rule rule = frame->rule;

	if (HL_UNLIKELY(rule.kind > HL_RULE_FROM_FP)) {
		if (rule.kind == HL_RULE_ROW)
			note_row_readings(stack, level, frame);
		return;
	}
	bool is_saved = rule.fp_words != HL_RULE_FP_NOT_SAVED;
	if (caller->needed_fp && is_saved)
		add_reading(stack, level, hl_rule_fp_slot(rule, caller->sp), caller->needed_fp);
	if (rule.kind == HL_RULE_FROM_FP)
		level->needed_fp = frame->fp;
	else if (!is_saved)
		level->needed_fp = caller->needed_fp;
}

/* Turns the walked frames before `end` into levels, inside `level`. Without `needs_fp`, none of them rests on
 * the frame pointer. */
HL_INLINE struct hl_level *extend(struct hl_stack *stack, struct hl_level *level, const struct hl_walked *end,
                                  bool needs_fp)
{
	const struct hl_walked *first = stack->walked;
	const uint32_t reading_count = level->reading_count;
	uint64_t hash = level->hash;

	while (end != first) {
		const struct hl_walked *frame = --end;

		hash = hl_stack_hash(hash, frame->rule.frame);
		level[1] =
			(struct hl_level){ .sp = frame->sp,
			                   .pc = frame->pc,
			                   .hash = hash,
			                   .frame = frame->rule.frame,
			                   .reading_count = needs_fp ? level->reading_count : reading_count };
#if HL_CPU_LINKS
		/* A row's return address is among its readings, and the outermost frame has none. */
		level[1].return_slot = frame->rule.kind > HL_RULE_FROM_FP
		                               ? (uintptr_t)&level->pc
		                               : hl_rule_return_slot(frame->rule, level->sp);
#endif
		level++;
		if (needs_fp && (frame->rule.kind != HL_RULE_FROM_SP || level[-1].needed_fp))
			note_frame_pointer(stack, level, frame);
	}
	level[1].sp = 0;
	stack->top = level;
	return level;
}

struct careful_walk {
	struct hl_step step;
	uintptr_t interrupted; /* HL_RULE_INTERRUPTED or 0 */
	bool is_reusable;
};

static bool step_by_short_rule(struct hl_registers *at, union hl_rule rule, struct hl_bounds *bounds)
{
	uintptr_t base = rule.kind == HL_RULE_FROM_SP ? at->sp : at->fp, cfa = base + rule.cfa_words * WORD;
	uintptr_t pc, fp = at->fp;

	if (base < at->sp || !hl_bounds_read(bounds, hl_rule_return_slot(rule, cfa), &pc) ||
	    (rule.fp_words != HL_RULE_FP_NOT_SAVED &&
	     !hl_bounds_read(bounds, hl_rule_fp_slot(rule, cfa), &fp)))
		return false;
	*at = (struct hl_registers){ .pc = hl_cpu_unsigned(pc), .sp = cfa, .fp = fp };
	return true;
}

/* Confirming expects all on the own stack, and a pushed return address just below the CFA. */
static bool can_be_confirmed(const struct hl_step *step, const struct hl_bounds *bounds)
{
	if (step->reading_count > HL_STEP_READINGS ||
	    (!HL_CPU_LINKS && step->pc_address != step->registers.sp - WORD))
		return false;
	for (unsigned i = 0; i < step->reading_count; i++)
		if (!hl_bounds_contain(bounds, step->readings[i].address))
			return false;
	return true;
}

static bool step_carefully(struct careful_walk *walk, union hl_rule rule, struct hl_bounds *bounds)
{
	struct hl_registers *at = &walk->step.registers, callee = *at;
	struct hl_cfi_row row;
	bool may_lack_frame = HL_CPU_LINKS && walk->interrupted;

	if (rule.kind <= HL_RULE_FROM_FP) {
		if (!step_by_short_rule(at, rule, bounds))
			return false;
	} else {
		if (!hl_rules_row(rule, at->pc | walk->interrupted, &row) ||
		    !hl_step_by_row(&walk->step, &row, bounds))
			return false;
		walk->is_reusable &=
			rule.kind == HL_RULE_ROW && callee.fp && can_be_confirmed(&walk->step, bounds);
	}
	walk->interrupted = rule.kind == HL_RULE_SIGNAL ? HL_RULE_INTERRUPTED : 0;
	walk->is_reusable &= hl_bounds_contain(bounds, at->sp - WORD);
	/* Only a signal may lead to another stack. Anything else that goes down would go round in circles. */
	return (at->sp > callee.sp || (may_lack_frame && at->sp == callee.sp) || walk->interrupted) &&
	       at->sp != UINTPTR_MAX && !(at->pc & HL_RULE_INTERRUPTED);
}

/* Goes on from `at`, with the frames before `next` already walked. */
static HL_NOINLINE struct hl_level *walk_carefully(struct hl_stack *stack, struct hl_registers at,
                                                   struct hl_walked *next, struct hl_level *confirmed)
{
	struct careful_walk walk = { .step.registers = at,
		                     .is_reusable = hl_bounds_enter(&stack->bounds, at.sp) };
	const struct hl_registers *now = &walk.step.registers;
	uint32_t marker = 0;

	for (;;) {
		ptrdiff_t room = stack->walked + stack->depth - next;
		if (walk.is_reusable && meets(&confirmed, now->sp, now->pc, now->fp) &&
		    confirmed - stack->levels <= room)
			return extend(stack, confirmed, next, true);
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
	/* What cannot be reused needs no readings, and to take them again might not be safe. */
	struct hl_level *top = extend(stack, hl_stack_set_root(stack, marker), next, walk.is_reusable);
	if (!walk.is_reusable)
		hl_stack_distrust(stack);
	return top;
}

/* The frame pointer at the stack pointer of `next`, given the last frame before it that saved one. */
HL_INLINE uintptr_t fp_saved_by(const struct hl_walked *saver, const struct hl_hook_frame *hook)
{
	return saver ? hl_word_at(hl_rule_fp_slot(saver->rule, saver[1].sp)) : hook->caller_fp;
}

HL_INLINE struct hl_level *walk_quickly(struct hl_stack *stack, struct hl_level *confirmed,
                                        const struct hl_hook_frame *hook)
{
	const struct hl_map_table *rules = HL_ACQUIRE(hl_rules.by_key.table);
	const uint64_t mask = rules->mask;
	const uintptr_t high = stack->bounds.high;
	struct hl_walked *next = stack->walked, *const end = next + stack->depth;
	const struct hl_walked *saver = NULL;
	uintptr_t sp = hl_hook_sp(hook), pc = hook->return_address, meeting_sp = confirmed->sp;
	bool needs_fp = false;

	for (;; next++) {
		next->sp = sp;
		if (HL_UNLIKELY(next == end))
			break;
		if (HL_UNLIKELY(sp >= meeting_sp)) {
			if (meets(&confirmed, sp, pc, fp_saved_by(saver, hook))) {
				if (HL_UNLIKELY(confirmed - stack->levels > end - next))
					break;
				return needs_fp || confirmed->needed_fp
				               ? extend(stack, confirmed, next, true)
				               : extend(stack, confirmed, next, false);
			}
			meeting_sp = confirmed->sp;
		}
		union hl_rule rule = { .bits = hl_map_table_get(rules, mask, hl_cpu_spread(pc)) };
		uintptr_t base = sp, words = rule.cfa_words, cfa = sp + words * WORD;
		if (HL_UNLIKELY(rule.kind != HL_RULE_FROM_SP)) {
			base = next->fp = fp_saved_by(saver, hook);
			needs_fp = true;
			if (!hl_rule_find_cfa(rule, sp, next->fp, high, &cfa))
				break;
		} else if (HL_UNLIKELY(cfa > high)) {
			break;
		}
		/* Each frame waits for this load, which need not wait for the CFA. */
		HL_OPAQUE(words);
		next->pc = pc;
		next->rule = rule;
		saver = rule.fp_words == HL_RULE_FP_NOT_SAVED ? saver : next;
		pc = hl_cpu_unsigned(hl_word_at(hl_rule_return_slot(rule, base + words * WORD)));
		sp = cfa;
	}
	return walk_carefully(stack,
	                      (struct hl_registers){ .pc = pc, .sp = sp, .fp = fp_saved_by(saver, hook) },
	                      next, confirmed);
}

static HL_COLD struct hl_level *capture_anew(struct hl_stack *stack, struct hl_registers at)
{
	uint64_t rules_era = HL_ACQUIRE(hl_rules.era);

	if (stack->rules_era != rules_era)
		hl_stack_distrust(stack);
	stack->rules_era = rules_era;

	bool is_deeper = hl_bounds_deepen(&stack->bounds, at.sp);
	struct hl_level *top = walk_carefully(stack, at, stack->walked,
	                                      is_deeper ? hl_stack_confirm(stack, at.sp) : stack->levels);
	if (is_deeper)
		hl_stack_tell_deeper(stack, top);
	return top;
}

struct hl_level *hl_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	uintptr_t sp = hl_hook_sp(hook);

	if (HL_UNLIKELY(!hl_bounds_contain(&stack->bounds, sp) || stack->rules_era != HL_LOAD(hl_rules.era)))
		return capture_anew(stack, hl_hook_registers(hook));
	return walk_quickly(stack, hl_stack_confirm(stack, sp), hook);
}

HL_NOINLINE bool hl_stack_is_outside_handler(const struct hl_stack *stack)
{
	struct careful_walk walk = { .step.registers = hl_hook_registers(HL_HOOK_FRAME) };
	struct hl_bounds bounds = stack->bounds;
	union hl_rule rule;

	if (!hl_bounds_enter(&bounds, walk.step.registers.sp))
		return false;
	do
		rule = hl_rules_get(walk.step.registers.pc);
	while (rule.kind != HL_RULE_UNKNOWN && rule.kind < HL_RULE_SIGNAL &&
	       step_carefully(&walk, rule, &bounds) && walk.step.registers.pc);
	return rule.kind == HL_RULE_OUTERMOST;
}

bool hl_stack_step(struct hl_registers *at, struct hl_bounds *bounds)
{
	struct careful_walk walk = { .step.registers = *at, .interrupted = at->pc & HL_RULE_INTERRUPTED };
	union hl_rule rule = hl_rules_get(at->pc);

	walk.step.registers.pc &= ~HL_RULE_INTERRUPTED;
	if (rule.kind == HL_RULE_UNKNOWN || rule.kind >= HL_RULE_OUTERMOST ||
	    !step_carefully(&walk, rule, bounds) || !walk.step.registers.pc ||
	    !hl_bounds_contain(bounds, walk.step.registers.sp - WORD))
		return false;
	*at = walk.step.registers;
	at->pc |= walk.interrupted;
	return true;
}

void hl_stack_prepare(void)
{
	/* This unwinder loads nothing. */
}

#endif
