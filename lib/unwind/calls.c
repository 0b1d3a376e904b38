#include "unwind/calls.h"

#include "base/memory.h"
#include "base/probe.h"
#include "base/tls.h"

#include <string.h>

enum { FIRST_CAPACITY = 120, CONFIRMED_AT_ONCE = 256, LARGEST_FUNCTION = 64 << 10 };

void hl_calls_adopt(struct hl_stack *stack)
{
	if (hl_tls.calls)
		stack->calls = hl_tls.calls;
	else if (stack->calls)
		*stack->calls = (struct hl_calls){ .entries = stack->calls->entries,
			                           .capacity = stack->calls->capacity };
	if (stack->calls)
		stack->calls->low = stack->bounds.low;
	hl_tls.calls = stack->calls;
}

static struct hl_calls *add_calls(struct hl_stack *stack)
{
	struct hl_calls *calls = hl_memory_map(sizeof *calls + (FIRST_CAPACITY + 1) * sizeof *calls->entries);

	if (!calls)
		return NULL;
	*calls = (struct hl_calls){ .entries = (struct hl_open_call *)(calls + 1),
		                    .capacity = FIRST_CAPACITY,
		                    .low = UINTPTR_MAX };
	calls->entries->slot = UINTPTR_MAX;
	HL_KEEP_ORDER();
	return hl_tls.calls = stack->calls = calls;
}

/* An interrupted hook may still write to the old entries, so they stay mapped. */
static bool make_room(struct hl_calls *calls)
{
	if (calls->count < calls->capacity)
		return true;
	struct hl_open_call *entries = hl_memory_map((4 * calls->capacity + 1) * sizeof *entries);
	if (!entries)
		return false;
	calls->entries = memcpy(entries, calls->entries, (calls->count + 1) * sizeof *entries);
	calls->capacity *= 4;
	return true;
}

static struct hl_open_call *innermost(const struct hl_calls *calls)
{
	return calls->entries + calls->count;
}

/* The first address from `from` up to `end` that holds `word`, or 0. The search passes over guard pages. */
static uintptr_t scan(uintptr_t from, uintptr_t end, uintptr_t word)
{
	for (uintptr_t at = from; at < end; at += HL_WORD) {
		if (at != from && at % HL_PROBE_STEP == 0 && !hl_probe_readable(at, HL_WORD))
			at += HL_PROBE_STEP - HL_WORD;
		else if (hl_word_at(at) == word)
			return at;
	}
	return 0;
}

static bool is_intact(struct hl_open_call *call, const struct hl_stack_bounds *bounds)
{
	uintptr_t end = call->slot + HL_WORD, caller_sp = call[-1].entered.sp;

	if (call->is_guessed)
		end = caller_sp ? HL_MAX(end, caller_sp) : bounds->high;
	uintptr_t slot = scan(call->slot, end, call->entered.call_site);

	if (slot)
		call->slot = slot;
	return slot;
}

/* How many of the first `count` entries are still open. It checks from the outside in, since the callees of a
 * dead frame can lie intact. So that deep recursion does not make each call slow, it checks a batch of inner
 * entries, and the next batch outwards only if none of those holds. */
static size_t count_open(struct hl_calls *calls, const struct hl_stack_bounds *bounds, size_t count)
{
	for (size_t unchecked = count; unchecked && count == unchecked;) {
		size_t end = count;

		count = unchecked -= HL_MIN(unchecked, CONFIRMED_AT_ONCE);
		while (count < end && is_intact(&calls->entries[count + 1], bounds))
			count++;
	}
	return count;
}

/* Drops the entries that were left without an exit hook, given a slot that is in use. False if the slot lies
 * within an open call's frame, which then holds the stack of a coroutine or of signal handlers. */
static bool drop_left(struct hl_calls *calls, const struct hl_stack_bounds *bounds, uintptr_t slot)
{
	size_t count = calls->count;

	while (calls->entries[count].slot < slot)
		count--;
	count = count_open(calls, bounds, count);
	if (count && calls->entries[count].entered.sp <= slot && slot < calls->entries[count].slot)
		return false;
	calls->count = count;
	return true;
}

/* Whether the instruction before `return_address` calls a function that starts between it and `pc`. */
static bool calls_function_before(uintptr_t return_address, uintptr_t pc)
{
	enum { CALL = 0xe8, CALL_SIZE = 5 };
	const uint8_t *call = (const uint8_t *)return_address - CALL_SIZE;
	int32_t distance;

	if (return_address >= pc || !hl_probe_readable((uintptr_t)call, CALL_SIZE) || *call != CALL)
		return false;
	memcpy(&distance, call + 1, sizeof distance);
	return distance > 0 && (uintptr_t)distance < pc - return_address;
}

/* As find_waiting_frame, without unwind tables. A frame below the call's is either its own, grown by alloca
 * or by arguments, or that of a callee, whose return address is then just below the call's frame. */
static struct hl_registers guess_waiting_frame(const struct hl_open_call *call, struct hl_registers at)
{
	uintptr_t start = call->entered.pc, below = hl_word_at(call->entered.sp - HL_WORD);
	uintptr_t pc = at.pc & ~HL_RULE_INTERRUPTED;
	bool is_return_address = below - start < LARGEST_FUNCTION;

	if (pc - start < LARGEST_FUNCTION &&
	    (hl_rules_get(at.pc).kind == HL_RULE_NONE) == (hl_rules_get(start).kind == HL_RULE_NONE) &&
	    !(is_return_address && calls_function_before(below, pc)))
		return at;
	return (struct hl_registers){ .pc = is_return_address ? below : start, .sp = call->entered.sp };
}

/* Where the innermost open call is waiting, given a frame that is its own or an uninstrumented callee's. */
static struct hl_registers find_waiting_frame(struct hl_calls *calls, struct hl_stack_bounds *bounds,
                                              struct hl_registers at)
{
	while (calls->count && at.sp != innermost(calls)->entered.sp) {
		const struct hl_open_call *call = innermost(calls);
		struct hl_registers caller = at;

		if (!hl_stack_step(&caller, bounds) || caller.sp <= at.sp)
			return guess_waiting_frame(call, at);
		if (caller.sp - HL_WORD == call->slot)
			break;
		if (caller.sp - HL_WORD < call->slot)
			at = caller;
		else /* the entry was left, and lies intact in what alloca has taken since */
			calls->count--;
	}
	return at;
}

/* The slot of a function that has no unwind table. 0 if there is none. */
static uintptr_t guess_slot(const struct hl_calls *calls, const struct hl_stack_bounds *bounds,
                            struct hl_call_event event, uintptr_t fp)
{
	const struct hl_open_call *top = innermost(calls);

	while (top->slot < event.sp)
		top--;
	uintptr_t end = top->slot < bounds->high ? top->slot + HL_WORD : bounds->high;
	const uintptr_t likely[] = { top->entered.sp - HL_WORD, fp + HL_WORD };
	for (size_t i = 0; i < sizeof likely / sizeof *likely; i++)
		if (likely[i] >= event.sp && likely[i] < end && likely[i] % HL_WORD == 0 &&
		    hl_word_at(likely[i]) == event.call_site)
			return likely[i];
	return scan(event.sp, bounds->high, event.call_site);
}

/* `waiting` is where the innermost open call is waiting, and `at` is the innermost frame. */
static struct hl_level *make_levels(struct hl_stack *stack, const struct hl_calls *calls,
                                    struct hl_registers waiting, struct hl_registers at)
{
	size_t count = calls->count, total = count + (!count || waiting.sp != at.sp);
	size_t first = total > stack->depth ? total - stack->depth + 1 : 1;
	uint32_t marker = first > 1 ? HL_FRAME_CUT : !count || calls->has_lost_calls ? HL_FRAME_BROKEN : 0;
	struct hl_level *level = hl_stack_set_root(stack, marker);

	for (size_t i = first; level && i <= total; i++) {
		if (i < count)
			level = hl_stack_put(stack, level, calls->entries[i + 1].caller_pc,
			                     calls->entries[i + 1].caller_sp);
		else
			level = i == total ? hl_stack_put(stack, level, at.pc, at.sp)
			                   : hl_stack_put(stack, level, waiting.pc, waiting.sp);
	}
	if (hl_bounds_deepen(&stack->bounds, at.sp) && hl_stack_on_deeper) {
		if (first <= count)
			stack->levels->sp = calls->entries[first].slot + HL_WORD;
		hl_stack_on_deeper(stack, level);
		stack->levels->sp = UINTPTR_MAX;
	}
	hl_stack_invalidate(stack);
	return level;
}

static bool open_call(struct hl_calls *calls, struct hl_stack_bounds *bounds, struct hl_call_event event,
                      uintptr_t fp)
{
	struct hl_registers caller = { .pc = event.pc, .sp = event.sp, .fp = fp };
	bool is_guessed = !hl_stack_step(&caller, bounds) || caller.pc != event.call_site ||
	                  hl_word_at(caller.sp - HL_WORD) != event.call_site;
	uintptr_t slot = is_guessed ? guess_slot(calls, bounds, event, fp) : caller.sp - HL_WORD;

	if (!slot || !drop_left(calls, bounds, slot))
		return false;
	if (innermost(calls)->slot == slot) {
		if (hl_calls_note_inlined(innermost(calls), event))
			return true;
		calls->count--;
	}
	if (is_guessed)
		caller = (struct hl_registers){ .pc = event.call_site,
			                        .sp = slot + HL_WORD,
			                        .fp = fp + HL_WORD == slot && fp >= event.sp ? hl_word_at(fp)
			                                                                     : 0 };
	caller = find_waiting_frame(calls, bounds, caller);
	if (!make_room(calls)) {
		calls->has_lost_calls = true;
		return false;
	}
	innermost(calls)[1] = (struct hl_open_call){ slot, event, caller.pc, caller.sp, 0, is_guessed };
	HL_KEEP_ORDER();
	calls->count++;
	return true;
}

/* Like the next two functions, it works on a copy of the bounds, so that only make_levels notes a new
 * depth. */
void hl_calls_enter(struct hl_stack *stack, struct hl_call_event event, uintptr_t fp)
{
	struct hl_calls *calls = stack->calls ? stack->calls : add_calls(stack);
	struct hl_registers at = { .pc = event.pc, .sp = event.sp, .fp = fp };
	struct hl_stack_bounds bounds = stack->bounds;

	if (!calls || !hl_bounds_enter(&bounds, event.sp))
		return;
	if (open_call(calls, &bounds, event, fp) && event.sp < stack->bounds.low)
		make_levels(stack, calls, at, at);
	calls->low = stack->bounds.low;
}

void hl_calls_exit(struct hl_stack *stack, struct hl_call_event event)
{
	struct hl_calls *calls = stack->calls;
	struct hl_stack_bounds bounds = stack->bounds;

	if (!calls || !hl_bounds_enter(&bounds, event.sp))
		return;
	if (drop_left(calls, &bounds, event.sp - HL_WORD))
		hl_calls_close(calls, event);
}

struct hl_level *hl_calls_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	struct hl_registers at = hl_hook_registers(hook);
	struct hl_calls none = { 0 }, *calls = stack->calls;
	struct hl_stack_bounds bounds = stack->bounds;

	if (!hl_bounds_enter(&bounds, at.sp))
		return hl_stack_capture(stack, hook);
	if (!calls)
		return make_levels(stack, &none, at, at);
	if (!drop_left(calls, &bounds, at.sp - HL_WORD))
		return hl_stack_capture(stack, hook);
	return make_levels(stack, calls, find_waiting_frame(calls, &bounds, at), at);
}
