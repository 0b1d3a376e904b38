#include "unwind/native_skip.h"

#include <string.h>

/* On a processor that has no unwinder here, no rule is a short one, so this fails unless it ends at once. */
bool hl_native_skip_walk(const struct hl_native_skip *skip, const struct hl_stack *stack,
                         struct hl_signature_recorder *recorder, uint32_t *frame)
{
	const struct hl_hook_frame *hook = recorder->hook;
	uintptr_t sp = hl_hook_sp(hook), pc = hook->return_address, fp_address = (uintptr_t)&hook->caller_fp;

	hl_signature_put(recorder, (uintptr_t)&hook->return_address);
#if HL_CPU_LINKS
	hl_signature_put(recorder, (uintptr_t)&hook->caller_sp); /* it is not equally far from every hook */
#endif
	for (*frame = 0; !hl_native_skip_ends_at(skip, pc);) {
		union hl_rule rule = hl_rules_get(pc);
		if (rule.frame && !hl_code_has_call(skip->whole, pc)) {
			*frame = rule.frame;
			break;
		}
		if (!hl_rule_find_cfa(rule, sp, hl_word_at(fp_address), stack->bounds.high, &sp))
			return false;
		if (rule.kind == HL_RULE_FROM_FP)
			hl_signature_put(recorder, fp_address);
		if (rule.fp_words != HL_RULE_FP_NOT_SAVED)
			fp_address = hl_rule_fp_slot(rule, sp);
		hl_signature_put(recorder, hl_rule_return_slot(rule, sp));
		pc = hl_cpu_unsigned(hl_word_at(hl_rule_return_slot(rule, sp)));
	}
	return true;
}

/* The function jumps to its cold part, and unlike another function, that part starts with a frame in place.
 * Compilers split functions only for x86. */
struct hl_code hl_native_skip_cold_part(const struct hl_object *object, struct hl_code function)
{
	enum { JUMP = 0xe9, ESCAPE = 0x0f, BRANCHES = 0x80, VOTES = 3 };
	const uint8_t *at = (const uint8_t *)function.start + 1,
		      *end = at + function.size - 1 - sizeof(int32_t);
	struct hl_code part = { 0 };
	int votes = 0;

	/* A majority vote, since some bytes only look like a jump. */
	for (; HL_CPU_IS_X86 && at < end && votes < VOTES; at++) {
		if (*at != JUMP && (at[-1] != ESCAPE || (*at & 0xf0) != BRANCHES))
			continue;
		int32_t distance;
		memcpy(&distance, at + 1, sizeof distance);
		uintptr_t target = (uintptr_t)at + 1 + sizeof distance + (uintptr_t)(intptr_t)distance;
		struct hl_fde fde;
		struct hl_cfi_row row;
		if (target - function.start < function.size || target < object->start ||
		    target >= object->end || !hl_eh_frame_find(object, target, &fde) ||
		    !hl_cfi_row_at(&fde, fde.start, &row) ||
		    (row.cfa.base == HL_DWARF_SP && row.cfa.offset <= 3 * (int64_t)sizeof(uintptr_t)))
			continue;
		if (!votes)
			part = (struct hl_code){ fde.start, fde.size };
		votes += part.start == fde.start ? 1 : -1;
	}
	return votes ? part : (struct hl_code){ 0 };
}
