/* The walk for short rules on the thread's own stack. */
#include "base/probe.h"
#include "unwind/walk.h"

#if HL_CPU_UNWINDS

struct quick_walk {
	const struct hl_map_table *rules;
	uint64_t mask;
	struct hl_walked *next, *last; /* the walk's current frame, and the last that there is room for */
	uintptr_t sp, pc;
	uintptr_t limit; /* a frame below it is within bounds, meets no level, and has room */
};

/* Works out the frame pointer of the frame `next`. Most walks never need it. */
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
	(++walk->next)->sp = walk->sp = base + words * HL_WORD;
	/* The next frame waits for this load, so keep it from waiting for the CFA's addition. */
	HL_OPAQUE(words);
	walk->next->pc = walk->pc =
		hl_cpu_unsigned(hl_word_at(hl_rule_return_slot(rule, base + words * HL_WORD)));
}

/* Passes frames that are found from the stack pointer, up to the limit. Returns the rule of the frame that it
 * stops at. */
HL_INLINE union hl_rule pass_frames_from_sp(struct quick_walk *walk)
{
	for (;;) {
		uintptr_t words;
		union hl_rule rule = hl_rules_find(walk->rules, walk->mask, walk->pc, &words);

		if (HL_UNLIKELY(rule.kind != HL_RULE_FROM_SP) ||
		    HL_UNLIKELY(walk->sp + words * HL_WORD >= walk->limit))
			return rule;
		pass(walk, rule, walk->sp, words);
	}
}

/* The same for frames with the usual frame pointer. walk->next->fp is valid before and after. */
HL_INLINE union hl_rule pass_frames_from_fp(struct quick_walk *walk, union hl_rule rule)
{
	uintptr_t fp = walk->next->fp, words;

	while (HL_LIKELY(hl_rule_is_frame_record(rule)) && HL_LIKELY(fp >= walk->sp) &&
	       HL_LIKELY(fp < walk->limit - 2 * HL_WORD)) {
		HL_KEEP_BRANCH();
		if (HL_UNLIKELY(fp % HL_WORD))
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
	uintptr_t slot = !HL_CPU_LINKS                 ? walk->sp - HL_WORD
	                 : walk->next == stack->walked ? (uintptr_t)hook
	                                               : hl_rule_return_slot(walk->next[-1].rule, walk->sp);

	return (slot | (HL_PROBE_STEP - 1)) + 1;
}

/* To compare each frame with the levels would slow a walk down, so the walk picks a goal in advance, reading
 * only the page that it is on. From the innermost level beyond that page, this goes inwards while the return
 * addresses are in place. */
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

/* The search for the level at which the walk rejoins the last stack. */
struct level_search {
	struct hl_level *goal;      /* no level inside it can hold */
	struct hl_level *unchecked; /* the levels inside it, up to the goal, are known to be in place */
};

/* Picks a new goal after the walk has missed the last one. `end` is that of the walk's page. */
HL_INLINE void look_further(struct level_search *search, uintptr_t end)
{
	if (search->goal > search->unchecked)
		return;
	for (search->unchecked = search->goal; is_below(search->unchecked, end);)
		search->unchecked--;
	search->goal = look_ahead(search->unchecked, search->goal->sp);
}

HL_INLINE void set_limit(struct quick_walk *walk, const struct hl_stack *stack, const struct hl_level *goal)
{
	size_t room =
		(size_t)((char *)walk->last - (char *)walk->next) / (sizeof *walk->next / HL_RULE_ALIGNMENT);

	walk->limit = HL_MIN(goal->sp, stack->bounds.high);
	walk->limit = HL_MIN(walk->limit, walk->sp + room);
}

/* Goes on from `next`, with frame pointers too. */
static HL_NOINLINE struct hl_level *walk_with_fp(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                                 struct hl_walked *next, struct level_search search)
{
	struct quick_walk walk = walk_at(stack, next);

	while (walk.next <= walk.last) {
		if (!hl_walk_meets(&search.goal, walk.sp, walk.pc) ||
		    (search.goal->needed_fp && search.goal->needed_fp != fp_at(stack, walk.next, hook)))
			look_further(&search, page_end(stack, &walk, hook));
		else if (HL_UNLIKELY(!hl_walk_has_room(stack, search.goal, walk.last + 1 - walk.next)))
			break;
		else if (HL_LIKELY(
				 hl_walk_confirm(stack, &search.goal, HL_MIN(search.unchecked, search.goal))))
			return hl_walk_extend_with_fp(stack, search.goal, walk.next);
		set_limit(&walk, stack, search.goal);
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
	return hl_walk_carefully(
		stack,
		(struct hl_registers){ .pc = walk.pc, .sp = walk.sp, .fp = fp_at(stack, walk.next, hook) },
		walk.next, search.goal);
}

HL_INLINE struct level_search first_search(struct hl_stack *stack, uintptr_t sp, uintptr_t end)
{
	struct hl_level *beyond = HL_MIN(stack->beyond_page, stack->top);

	while (is_below(beyond, end))
		beyond--;
	while (!is_below(beyond + 1, end) && (!HL_CPU_LINKS || beyond[1].sp >= sp))
		beyond++;
	stack->beyond_page = beyond;
	return (struct level_search){ look_ahead(beyond, sp), beyond };
}

/* Passes at least one frame, and at most one beyond the goal. False at a frame that is not found from the
 * stack pointer, or for which there is no room. */
HL_INLINE bool run_from_sp(struct quick_walk *walk, const struct hl_stack *stack, const struct hl_level *goal)
{
	set_limit(walk, stack, goal);
	union hl_rule rule = pass_frames_from_sp(walk);

	HL_OPAQUE(rule.bits);
	uintptr_t words = rule.cfa_words;
	if (HL_UNLIKELY(rule.kind != HL_RULE_FROM_SP || walk->next == walk->last ||
	                walk->sp + words * HL_WORD > stack->bounds.high))
		return false;
	pass(walk, rule, walk->sp, words);
	return true;
}

/* The first stage, for as long as nothing rests on the frame pointer. All its state fits in registers. */
HL_INLINE struct hl_level *walk_quickly(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	stack->walked->sp = hl_hook_sp(hook);
	stack->walked->pc = hook->return_address;

	struct quick_walk walk = walk_at(stack, stack->walked);
	struct level_search search = first_search(stack, walk.sp, page_end(stack, &walk, hook));
	bool is_going = search.goal->sp == walk.sp || run_from_sp(&walk, stack, search.goal);

	for (; is_going; is_going = run_from_sp(&walk, stack, search.goal)) {
		if (!hl_walk_meets(&search.goal, walk.sp, walk.pc))
			look_further(&search, page_end(stack, &walk, hook));
		else if (search.goal->needed_fp ||
		         !hl_walk_has_room(stack, search.goal, walk.last + 1 - walk.next))
			break;
		else if (HL_LIKELY(
				 hl_walk_confirm(stack, &search.goal, HL_MIN(search.unchecked, search.goal))))
			return hl_walk_extend(stack, search.goal, walk.next, false);
	}
	return walk_with_fp(stack, hook, walk.next, search);
}

struct hl_level *hl_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	uintptr_t sp = hl_hook_sp(hook);

	if (HL_UNLIKELY(!hl_bounds_contain(&stack->bounds, sp) ||
	                stack->rules_generation != HL_LOAD(hl_rules.generation)))
		return hl_walk_anew(stack, hl_hook_registers(hook));
	return walk_quickly(stack, hook);
}

#endif
