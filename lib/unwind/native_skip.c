#include "unwind/native_skip.h"

#include "unwind/cpu.h"

#include <string.h>

/* A trail that has no room left is good for this one walk. */
static void note(struct hl_trail *trail, const struct hl_hook_frame *hook, uintptr_t address)
{
	uintptr_t offset = address - (uintptr_t)hook;

	if (trail->count == HL_TRAIL_WORDS || offset > UINT16_MAX) {
		trail->values[0] = 0;
		return;
	}
	trail->values[trail->count] = hl_word_at(address);
	trail->offsets[trail->count++] = (uint16_t)offset;
	trail->last_offset = HL_MAX(trail->last_offset, (uint16_t)offset);
}

/* Without an unwinder for the processor, no rule is a short one. */
bool hl_native_skip_walk(const struct hl_native_skip *passage, const struct hl_stack *stack,
                         const struct hl_hook_frame *hook, struct hl_trail *trail)
{
	uintptr_t sp = hl_hook_sp(hook), pc = hook->return_address, fp = hook->caller_fp;
	uintptr_t fp_address = (uintptr_t)&hook->caller_fp;

	for (int i = 0; i < HL_TRAIL_USUAL_WORDS; i++) {
		trail->values[i] = pc;
		trail->offsets[i] = offsetof(struct hl_hook_frame, return_address);
	}
	trail->count = 1;
	trail->only_for = NULL;
	trail->last_offset = trail->frame = 0;
#if HL_CPU_LINKS
	note(trail, hook, (uintptr_t)&hook->caller_sp); /* which is not equally far from every hook's frame */
#endif
	while (!hl_native_skip_ends_at(passage, pc)) {
		union hl_rule rule = hl_rules_get(pc);
		if (rule.frame && !hl_code_has_call(passage->whole, pc)) {
			trail->frame = rule.frame;
			break;
		}
		if (!hl_rule_find_cfa(rule, sp, fp, stack->bounds.high, &sp)) {
			trail->values[0] = 0;
			return false;
		}
		if (rule.kind == HL_RULE_FROM_FP) {
			note(trail, hook, fp_address);
			trail->only_for = hook;
		}
		if (rule.fp_words != HL_RULE_FP_NOT_SAVED)
			fp_address = hl_rule_fp_slot(rule, sp);
		fp = hl_word_at(fp_address);
		note(trail, hook, hl_rule_return_slot(rule, sp));
		pc = hl_cpu_unsigned(hl_word_at(hl_rule_return_slot(rule, sp)));
	}
	return true;
}

#ifdef __x86_64__

/* The function jumps there, and unlike a function of its own, it starts with a frame in place. */
struct hl_code hl_native_skip_cold_part(const struct hl_object *object, struct hl_code function)
{
	enum { JUMP = 0xe9, ESCAPE = 0x0f, BRANCHES = 0x80, VOTES = 3 };
	const uint8_t *at = (const uint8_t *)function.start + 1,
		      *end = at + function.size - 1 - sizeof(int32_t);
	struct hl_code part = { 0 };
	int votes = 0;

	/* A byte that only looks like a jump is outvoted. */
	for (; at < end && votes < VOTES; at++) {
		if (*at != JUMP && (at[-1] != ESCAPE || (*at & 0xf0) != BRANCHES))
			continue;
		int32_t distance;
		memcpy(&distance, at + 1, sizeof distance);
		uintptr_t target = (uintptr_t)at + 1 + sizeof distance + (uintptr_t)(intptr_t)distance;
		struct hl_fde fde;
		struct hl_cfi_row row;
		if (target - function.start < function.size || target < object->start ||
		    target >= object->end || !hl_eh_frame_find(object, target, &fde) ||
		    !hl_cfi_row_at(&fde, fde.start, HL_DWARF_FP, &row) ||
		    (row.cfa.base == HL_DWARF_SP && row.cfa.offset <= 3 * (int64_t)sizeof(uintptr_t)))
			continue;
		if (!votes)
			part = (struct hl_code){ fde.start, fde.size };
		votes += part.start == fde.start ? 1 : -1;
	}
	return votes ? part : (struct hl_code){ 0 };
}

#else

/* Compilers split functions only for x86. */
struct hl_code hl_native_skip_cold_part(const struct hl_object *object, struct hl_code function)
{
	(void)object;
	(void)function;
	return (struct hl_code){ 0 };
}

#endif
