/* Walks stacks. The quick walk takes short rules on the thread's own stack, which is nearly all there
 * is. The careful walk takes over for anything else. */
#include "base/probe.h"
#include "unwind/cpu.h"
#include "unwind/stack.h"

#include <string.h>

#if HL_CPU_UNWINDS

enum { WORD = sizeof(uintptr_t) };

/* Moves *level outwards, past the levels that the walk has passed. Whether this frame is then its own, but
 * for the frame pointer. */
HL_INLINE bool meets(struct hl_level **level, uintptr_t sp, uintptr_t pc)
{
	while ((*level)->sp < sp)
		--*level;
	return (*level)->sp == sp && (*level)->pc == pc;
}

/* Whether the callers of a level that the walk has met are still the same. If not, *met becomes the innermost
 * level that may yet hold. The return addresses of the levels inside `unread` are known to be in place. The
 * other words are read in the order of a walk, and only while those before them hold. */
HL_INLINE bool confirm(const struct hl_stack *stack, struct hl_level **met, struct hl_level *unread)
{
	const struct hl_level *root = stack->levels;
	const struct hl_stack_word *words = stack->words;

	/* Below alloca, stale return addresses can lie intact. Only the saved frame pointers tell. */
	for (size_t count = (*met)->word_count; count; count--) {
		for (; unread->word_count >= count; unread--)
			if (HL_UNLIKELY(!hl_level_is_in_place(unread)))
				goto gone;
		const struct hl_stack_word *word = &words[count - 1];
		if (HL_UNLIKELY(hl_word_at(word->address) != word->value)) {
			while ((*met)->word_count >= count)
				--*met;
			return false;
		}
	}
	for (; unread > root + 1; unread--)
		if (HL_UNLIKELY(!hl_level_is_in_place(unread)) ||
		    HL_UNLIKELY(!hl_level_is_in_place(--unread)))
			goto gone;
	if (unread == root || HL_LIKELY(hl_level_is_in_place(unread)))
		return true;
gone:
	*met = unread - 1;
	return false;
}

/* Takes the step once more, to learn which words it read. Returns how many. Like all words, they
 * are kept in the opposite order to a walk's. */
static HL_COLD size_t note_row_words(struct hl_stack *stack, struct hl_stack_word *words,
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

/* What a level and its callers rest on, besides return addresses. */
struct support {
	uintptr_t needed_fp;
	size_t word_count;
	struct hl_stack_word *words;
};

/* From the caller's to that of the frame. */
HL_INLINE void add_support(struct support *support, struct hl_stack *stack, const struct hl_level *caller,
                           const struct hl_walked *frame)
{
	union hl_rule rule = { .bits = HL_LOAD(frame->rule.bits) }; /* in one piece */

	if (HL_LIKELY(hl_rule_is_frame_record(rule) && support->needed_fp)) {
		support->words[support->word_count++] =
			(struct hl_stack_word){ caller->sp - 2 * WORD, support->needed_fp };
		support->needed_fp = frame->fp;
		return;
	}
	if (HL_UNLIKELY(rule.kind > HL_RULE_FROM_FP)) {
		support->needed_fp = rule.kind == HL_RULE_ROW ? frame->fp : 0;
		if (rule.kind == HL_RULE_ROW)
			support->word_count +=
				note_row_words(stack, support->words + support->word_count, frame);
		return;
	}
	if (support->needed_fp && rule.fp_words != HL_RULE_FP_NOT_SAVED) {
		support->words[support->word_count++] =
			(struct hl_stack_word){ hl_rule_fp_slot(rule, caller->sp), support->needed_fp };
		support->needed_fp = 0;
	}
	if (rule.kind == HL_RULE_FROM_FP)
		support->needed_fp = frame->fp;
}

/* Turns the walked frames before `end` into levels, inside `level`. Without `needs_fp`, none of them rests on
 * the frame pointer. */
HL_INLINE struct hl_level *extend(struct hl_stack *stack, struct hl_level *level, const struct hl_walked *end,
                                  bool needs_fp)
{
	const struct hl_walked *first = stack->walked;
	struct support support = { needs_fp ? level->needed_fp : 0, level->word_count, stack->words };
	uint64_t hash = level->hash;

	while (end != first) {
		const struct hl_walked *frame = --end;
		uint64_t number = frame->rule.frame;

		if (needs_fp)
			add_support(&support, stack, level, frame);
		level++;
		HL_OPAQUE(level);
		level->hash = hash = hl_stack_hash(hash, (uint32_t)number);
		memcpy(&level->sp, &frame->sp, 2 * sizeof frame->sp); /* and the pc */
		memcpy(&level->frame, &number, sizeof number);        /* and the node */
		level->needed_fp = support.needed_fp;
		level->word_count = support.word_count;
#if HL_CPU_LINKS
		/* A row's return address is among its words, and the outermost frame has none. */
		level->return_slot = frame->rule.kind > HL_RULE_FROM_FP
		                             ? (uintptr_t)&level[-1].pc
		                             : hl_rule_return_slot(frame->rule, level[-1].sp);
#endif
	}
	level[1].sp = 0;
	stack->top = level;
	return level;
}

static HL_NOINLINE struct hl_level *extend_with_fp(struct hl_stack *stack, struct hl_level *level,
                                                   const struct hl_walked *end)
{
	return extend(stack, level, end, true);
}

/* Whether a level and its callers are no more than `room`. In bytes, this needs no division. */
HL_INLINE bool has_room(const struct hl_stack *stack, const struct hl_level *level, ptrdiff_t room)
{
	return (const char *)level <= (const char *)stack->levels + room * (ptrdiff_t)sizeof *level;
}

struct careful_walk {
	struct hl_step step;
	uintptr_t interrupted; /* HL_RULE_INTERRUPTED or 0 */
	bool is_reusable;
	bool is_astray;                 /* it may have gone past the end of a coroutine's stack */
	struct hl_stack_bounds nowhere; /* for such a walk, which asks the kernel about each page */
};

static bool step_by_short_rule(struct hl_registers *at, union hl_rule rule, struct hl_stack_bounds *bounds)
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
static bool can_be_confirmed(const struct hl_step *step, const struct hl_stack_bounds *bounds)
{
	if (step->word_count > HL_STEP_WORDS ||
	    (!HL_CPU_LINKS && step->pc_address != step->registers.sp - WORD))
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

	if (walk->is_astray)
		bounds = &walk->nowhere;
	if (rule.kind <= HL_RULE_FROM_FP) {
		if (!step_by_short_rule(at, rule, bounds))
			return false;
	} else {
		if (!hl_rules_row(rule, at->pc | walk->interrupted, &row))
			return false;
		if (hl_rules_may_be_entry(&row, at->pc | walk->interrupted)) {
			walk->is_astray = true;
			bounds = &walk->nowhere;
		}
		if (!hl_step_by_row(&walk->step, &row, bounds))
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

/* Goes on from `at`, with the frames before `next` already walked. No level inside `goal` can hold. */
static HL_NOINLINE struct hl_level *walk_carefully(struct hl_stack *stack, struct hl_registers at,
                                                   struct hl_walked *next, struct hl_level *goal)
{
	struct careful_walk walk = { .step.registers = at,
		                     .is_reusable = hl_bounds_enter(&stack->bounds, at.sp) };
	const struct hl_registers *now = &walk.step.registers;
	uint32_t marker = 0;

	for (;;) {
		ptrdiff_t room = stack->walked + stack->depth - next;
		if (walk.is_reusable && meets(&goal, now->sp, now->pc) &&
		    (!goal->needed_fp || goal->needed_fp == now->fp) && has_room(stack, goal, room) &&
		    confirm(stack, &goal, goal))
			return extend_with_fp(stack, goal, next);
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
	/* What cannot be reused needs no words, and to take them again might not be safe. */
	struct hl_level *root = hl_stack_set_root(stack, marker);
	struct hl_level *top =
		walk.is_reusable ? extend_with_fp(stack, root, next) : extend(stack, root, next, false);
	if (!walk.is_reusable)
		hl_stack_invalidate(stack);
	return top;
}

struct quick_walk {
	const struct hl_map_table *rules;
	uint64_t mask;
	struct hl_walked *next, *last; /* the frame that the walk is at, and the last that has room */
	uintptr_t sp, pc;
	uintptr_t limit; /* below it, a frame is on the stack, meets no level, and has room */
};

/* The frame pointer at the stack pointer of `next`. Most walks never need it. */
HL_INLINE uintptr_t fp_at(const struct hl_stack *stack, const struct hl_walked *next,
                          const struct hl_hook_frame *hook)
{
	for (; next != stack->walked; next--)
		if (next[-1].rule.fp_words != HL_RULE_FP_NOT_SAVED)
			return hl_word_at(hl_rule_fp_slot(next[-1].rule, next->sp));
	return hook->caller_fp;
}

/* Notes the frame, and goes on to its caller. The CFA is `words` above `base`. */
HL_INLINE void pass(struct quick_walk *walk, union hl_rule rule, uintptr_t base, uintptr_t words)
{
	walk->next->rule = rule;
	(++walk->next)->sp = walk->sp = base + words * WORD;
	/* Each frame waits for this load, which need not wait for the CFA. */
	HL_OPAQUE(words);
	walk->next->pc = walk->pc =
		hl_cpu_unsigned(hl_word_at(hl_rule_return_slot(rule, base + words * WORD)));
}

/* These two pass a run of alike frames below the limit. They return the rule of the frame that they stop at.
 */
HL_INLINE union hl_rule pass_frames_from_sp(struct quick_walk *walk)
{
	for (;;) {
		uintptr_t words;
		union hl_rule rule = hl_rules_find(walk->rules, walk->mask, walk->pc, &words);

		if (HL_UNLIKELY(rule.kind != HL_RULE_FROM_SP) ||
		    HL_UNLIKELY(walk->sp + words * WORD >= walk->limit))
			return rule;
		pass(walk, rule, walk->sp, words);
	}
}

/* `next` has its frame pointer, before and after. */
HL_INLINE union hl_rule pass_frames_from_fp(struct quick_walk *walk, union hl_rule rule)
{
	uintptr_t fp = walk->next->fp, words;

	while (HL_LIKELY(hl_rule_is_frame_record(rule)) && HL_LIKELY(fp >= walk->sp) &&
	       HL_LIKELY(fp < walk->limit - 2 * WORD)) {
		HL_KEEP_BRANCH();
		if (HL_UNLIKELY(fp % WORD))
			break;
		pass(walk, rule, fp, 2);
		walk->next->fp = fp = hl_word_at(fp);
		rule = hl_rules_find(walk->rules, walk->mask, walk->pc, &words);
	}
	return rule;
}

/* Whether a level's return address lies below `end`. */
HL_INLINE bool is_below(const struct hl_level *level, uintptr_t end)
{
	return (HL_CPU_LINKS && !hl_level_is_root(level) ? level - 1 : level)->sp <= end;
}

/* The end of the page from which the walk has read the pc of the frame that it is at. */
HL_INLINE uintptr_t page_end(const struct hl_stack *stack, const struct quick_walk *walk,
                             const struct hl_hook_frame *hook)
{
	uintptr_t slot = !HL_CPU_LINKS                 ? walk->sp - WORD
	                 : walk->next == stack->walked ? (uintptr_t)hook
	                                               : hl_rule_return_slot(walk->next[-1].rule, walk->sp);

	return (slot | (HL_PROBE_STEP - 1)) + 1;
}

/* To compare each frame with the levels would slow a walk down, so it looks ahead within its page. From the
 * innermost level beyond that page, this goes inwards while the return addresses are in place. */
HL_INLINE struct hl_level *look_ahead(struct hl_level *beyond, uintptr_t lowest_sp)
{
	while (beyond[1].sp >= lowest_sp && hl_level_is_in_place(beyond + 1))
		beyond++;
	return beyond;
}

/* A walk that is at `next`, whose sp and pc are set. */
HL_INLINE struct quick_walk walk_at(const struct hl_stack *stack, struct hl_walked *next)
{
	const struct hl_map_table *rules = HL_ACQUIRE(hl_rules.by_key.table);

	return (struct quick_walk){ .rules = rules,
		                    .mask = rules->mask,
		                    .next = next,
		                    .last = stack->walked + stack->depth - 1,
		                    .sp = next->sp,
		                    .pc = next->pc };
}

/* What a quick walk knows of the last stack. */
struct outlook {
	struct hl_level *goal; /* no level inside it can hold */
	struct hl_level
		*unread; /* the levels inside it, up to the goal, have their return addresses in place */
};

/* For a frame that is not the goal's. */
HL_INLINE void look_further(struct outlook *outlook, uintptr_t end)
{
	if (outlook->goal > outlook->unread)
		return;
	for (outlook->unread = outlook->goal; is_below(outlook->unread, end);)
		outlook->unread--;
	outlook->goal = look_ahead(outlook->unread, outlook->goal->sp);
}

HL_INLINE void set_limit(struct quick_walk *walk, const struct hl_stack *stack, const struct hl_level *goal)
{
	size_t room =
		(size_t)((char *)walk->last - (char *)walk->next) / (sizeof *walk->next / HL_RULE_ALIGNMENT);

	walk->limit = HL_MIN(goal->sp, stack->bounds.high);
	walk->limit = HL_MIN(walk->limit, walk->sp + room);
}

/* Goes on from `next`, with any short rules. */
static HL_NOINLINE struct hl_level *walk_with_fp(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                                 struct hl_walked *next, struct outlook outlook)
{
	struct quick_walk walk = walk_at(stack, next);

	while (walk.next <= walk.last) {
		if (!meets(&outlook.goal, walk.sp, walk.pc) ||
		    (outlook.goal->needed_fp && outlook.goal->needed_fp != fp_at(stack, walk.next, hook)))
			look_further(&outlook, page_end(stack, &walk, hook));
		else if (HL_UNLIKELY(!has_room(stack, outlook.goal, walk.last + 1 - walk.next)))
			break;
		else if (HL_LIKELY(confirm(stack, &outlook.goal, HL_MIN(outlook.unread, outlook.goal))))
			return extend_with_fp(stack, outlook.goal, walk.next);
		set_limit(&walk, stack, outlook.goal);
		union hl_rule rule = pass_frames_from_sp(&walk);
		uintptr_t base = walk.sp, cfa;
		if (rule.kind != HL_RULE_FROM_SP) {
			walk.next->fp = fp_at(stack, walk.next, hook);
			rule = pass_frames_from_fp(&walk, rule);
			base = rule.kind == HL_RULE_FROM_SP ? walk.sp : walk.next->fp;
		}
		if (HL_UNLIKELY(!hl_rule_find_cfa(rule, walk.sp, base, stack->bounds.high, &cfa)))
			break;
		pass(&walk, rule, base, rule.cfa_words);
	}
	return walk_carefully(
		stack,
		(struct hl_registers){ .pc = walk.pc, .sp = walk.sp, .fp = fp_at(stack, walk.next, hook) },
		walk.next, outlook.goal);
}

HL_INLINE struct outlook first_outlook(struct hl_stack *stack, uintptr_t sp, uintptr_t end)
{
	struct hl_level *beyond = HL_MIN(stack->beyond_page, stack->top);

	while (is_below(beyond, end))
		beyond--;
	while (!is_below(beyond + 1, end) && (!HL_CPU_LINKS || beyond[1].sp >= sp))
		beyond++;
	stack->beyond_page = beyond;
	return (struct outlook){ look_ahead(beyond, sp), beyond };
}

/* Passes at least one frame, and at most one beyond the goal. False if it comes to a frame of another kind.
 */
HL_INLINE bool run_from_sp(struct quick_walk *walk, const struct hl_stack *stack, const struct hl_level *goal)
{
	set_limit(walk, stack, goal);
	union hl_rule rule = pass_frames_from_sp(walk);

	HL_OPAQUE(rule.bits);
	uintptr_t words = rule.cfa_words;
	if (HL_UNLIKELY(rule.kind != HL_RULE_FROM_SP || walk->next == walk->last ||
	                walk->sp + words * WORD > stack->bounds.high))
		return false;
	pass(walk, rule, walk->sp, words);
	return true;
}

/* As long as nothing rests on the frame pointer, all that a walk needs fits in registers. */
HL_INLINE struct hl_level *walk_quickly(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	stack->walked->sp = hl_hook_sp(hook);
	stack->walked->pc = hook->return_address;

	struct quick_walk walk = walk_at(stack, stack->walked);
	struct outlook outlook = first_outlook(stack, walk.sp, page_end(stack, &walk, hook));
	bool is_going = outlook.goal->sp == walk.sp || run_from_sp(&walk, stack, outlook.goal);

	for (; is_going; is_going = run_from_sp(&walk, stack, outlook.goal)) {
		if (!meets(&outlook.goal, walk.sp, walk.pc))
			look_further(&outlook, page_end(stack, &walk, hook));
		else if (outlook.goal->needed_fp || !has_room(stack, outlook.goal, walk.last + 1 - walk.next))
			break;
		else if (HL_LIKELY(confirm(stack, &outlook.goal, HL_MIN(outlook.unread, outlook.goal))))
			return extend(stack, outlook.goal, walk.next, false);
	}
	return walk_with_fp(stack, hook, walk.next, outlook);
}

static HL_COLD struct hl_level *capture_anew(struct hl_stack *stack, struct hl_registers at)
{
	uint64_t rules_generation = HL_ACQUIRE(hl_rules.generation);

	if (stack->rules_generation != rules_generation)
		hl_stack_invalidate(stack);
	stack->rules_generation = rules_generation;

	bool is_deeper = hl_bounds_deepen(&stack->bounds, at.sp);
	struct hl_level *top =
		walk_carefully(stack, at, stack->walked, stack->levels[1].sp ? stack->top : stack->levels);
	if (is_deeper)
		hl_stack_tell_deeper(stack, top);
	return top;
}

struct hl_level *hl_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	uintptr_t sp = hl_hook_sp(hook);

	if (HL_UNLIKELY(!hl_bounds_contain(&stack->bounds, sp) ||
	                stack->rules_generation != HL_LOAD(hl_rules.generation)))
		return capture_anew(stack, hl_hook_registers(hook));
	return walk_quickly(stack, hook);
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
