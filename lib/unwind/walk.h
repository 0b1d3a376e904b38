/* walk.h: what the two walks share. Both go outwards from the hook and note each frame in stack->walked,
 * until they meet a level of the last stack whose callers they can confirm. They then extend that level with
 * the walked frames. quick_walk.c takes short rules on the thread's own stack, which is nearly all there is,
 * and hands anything else over to careful_walk.c. */
#ifndef HL_UNWIND_WALK_H
#define HL_UNWIND_WALK_H

#include "unwind/stack.h"

#include <string.h>

/* Walks on from `at`, with the frames before `next` already walked. No level inside `goal` can hold. */
struct hl_level *hl_walk_carefully(struct hl_stack *stack, struct hl_registers at, struct hl_walked *next,
                                   struct hl_level *goal);

/* A whole capture, for a hook outside the known bounds, or after the rules have changed. */
HL_COLD struct hl_level *hl_walk_anew(struct hl_stack *stack, struct hl_registers at);

/* hl_walk_extend with `needs_fp`, out of line. */
struct hl_level *hl_walk_extend_with_fp(struct hl_stack *stack, struct hl_level *level,
                                        const struct hl_walked *end);

/* Steps by the frame's row once more, to learn which words that reads. Stores them outermost first, as
 * stack->words has them, and returns their number. */
HL_COLD size_t hl_walk_note_row_words(struct hl_stack *stack, struct hl_stack_word *words,
                                      const struct hl_walked *frame);

/* Moves *level outwards, past the levels that the walk has passed. Returns whether it is then the level of
 * the frame with this sp and pc. The caller compares the frame pointer. */
HL_INLINE bool hl_walk_meets(struct hl_level **level, uintptr_t sp, uintptr_t pc)
{
	while ((*level)->sp < sp)
		--*level;
	return (*level)->sp == sp && (*level)->pc == pc;
}

/* Whether the callers of a level that the walk has met are still the same. If not, *met becomes the innermost
 * level that may yet hold. The return addresses of the levels inside `unchecked` are known to be in place.
 * The other words are read in the order of a walk, and only while those before them hold. */
HL_INLINE bool hl_walk_confirm(const struct hl_stack *stack, struct hl_level **met,
                               struct hl_level *unchecked)
{
	const struct hl_level *root = stack->levels;
	const struct hl_stack_word *words = stack->words;

	/* Inside a frame that alloca has grown, stale return addresses can lie intact. Only the saved frame
	 * pointers show that the stack has changed. */
	for (size_t count = (*met)->word_count; count; count--) {
		for (; unchecked->word_count >= count; unchecked--)
			if (HL_UNLIKELY(!hl_level_is_in_place(unchecked)))
				goto gone;
		const struct hl_stack_word *word = &words[count - 1];
		if (HL_UNLIKELY(hl_word_at(word->address) != word->value)) {
			while ((*met)->word_count >= count)
				--*met;
			return false;
		}
	}
	for (; unchecked > root + 1; unchecked--)
		if (HL_UNLIKELY(!hl_level_is_in_place(unchecked)) ||
		    HL_UNLIKELY(!hl_level_is_in_place(--unchecked)))
			goto gone;
	if (unchecked == root || HL_LIKELY(hl_level_is_in_place(unchecked)))
		return true;
gone:
	*met = unchecked - 1;
	return false;
}

/* What a level and its callers rest on, besides return addresses. */
struct hl_walk_dependencies {
	uintptr_t needed_fp;
	size_t word_count;
	struct hl_stack_word *words;
};

/* Turns the dependencies of the level `caller` into those of `frame`, its callee. */
HL_INLINE void hl_walk_add_dependencies(struct hl_walk_dependencies *rests_on, struct hl_stack *stack,
                                        const struct hl_level *caller, const struct hl_walked *frame)
{
	union hl_rule rule = { .bits = HL_LOAD(frame->rule.bits) }; /* one load for all fields */

	if (HL_LIKELY(hl_rule_is_frame_record(rule) && rests_on->needed_fp)) {
		rests_on->words[rests_on->word_count++] =
			(struct hl_stack_word){ caller->sp - 2 * HL_WORD, rests_on->needed_fp };
		rests_on->needed_fp = frame->fp;
		return;
	}
	if (HL_UNLIKELY(rule.kind > HL_RULE_FROM_FP)) {
		rests_on->needed_fp = rule.kind == HL_RULE_ROW ? frame->fp : 0;
		if (rule.kind == HL_RULE_ROW)
			rests_on->word_count +=
				hl_walk_note_row_words(stack, rests_on->words + rests_on->word_count, frame);
		return;
	}
	if (rests_on->needed_fp && rule.fp_words != HL_RULE_FP_NOT_SAVED) {
		rests_on->words[rests_on->word_count++] =
			(struct hl_stack_word){ hl_rule_fp_slot(rule, caller->sp), rests_on->needed_fp };
		rests_on->needed_fp = 0;
	}
	if (rule.kind == HL_RULE_FROM_FP)
		rests_on->needed_fp = frame->fp;
}

/* Turns the walked frames before `end` into levels, inside `level`. Without `needs_fp`, none of them rests on
 * the frame pointer. */
HL_INLINE struct hl_level *hl_walk_extend(struct hl_stack *stack, struct hl_level *level,
                                          const struct hl_walked *end, bool needs_fp)
{
	const struct hl_walked *first = stack->walked;
	struct hl_walk_dependencies rests_on = { needs_fp ? level->needed_fp : 0, level->word_count,
		                                 stack->words };
	uint64_t hash = level->hash;

	while (end != first) {
		const struct hl_walked *frame = --end;
		uint64_t number = frame->rule.frame;

		if (needs_fp)
			hl_walk_add_dependencies(&rests_on, stack, level, frame);
		level++;
		HL_OPAQUE(level);
		level->hash = hash = hl_stack_hash(hash, (uint32_t)number);
		memcpy(&level->sp, &frame->sp, 2 * sizeof frame->sp); /* sp and pc */
		memcpy(&level->frame, &number, sizeof number);        /* frame, and node = 0 */
		level->needed_fp = rests_on.needed_fp;
		level->word_count = rests_on.word_count;
#if HL_CPU_LINKS
		/* A row's return address is among its words, and the outermost frame has none. So such a
		 * level points at a copy that always matches. */
		level->return_slot = frame->rule.kind > HL_RULE_FROM_FP
		                             ? (uintptr_t)&level[-1].pc
		                             : hl_rule_return_slot(frame->rule, level[-1].sp);
#endif
	}
	level[1].sp = 0;
	stack->top = level;
	return level;
}

/* Whether a level and its callers are at most `room` frames. Comparing bytes saves a division. */
HL_INLINE bool hl_walk_has_room(const struct hl_stack *stack, const struct hl_level *level, ptrdiff_t room)
{
	return (const char *)level <= (const char *)stack->levels + room * (ptrdiff_t)sizeof *level;
}

#endif
