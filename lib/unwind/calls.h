/* calls.h: a shadow stack of the open calls of functions that were built with -finstrument-functions, for
 * x86-64.
 *
 * longjmp and exceptions leave functions without calling the exit hook. So an entry has a slot, the address
 * of its return address, and counts only while its slot and all outer ones are intact. Inlined functions get
 * no entries, since the debug information has them. A stack other than the thread's own can go away or change
 * threads, so it gets no entries either, and is unwound.
 *
 * Threads: each has its own. Signals: hl_calls_enter_quickly and hl_calls_exit_quickly may be interrupted;
 * the others need the hook guard. */
#ifndef HL_UNWIND_CALLS_H
#define HL_UNWIND_CALLS_H

#include "unwind/stack.h"

/* A call of the enter or the exit hook: its two arguments, and where it was called from. */
struct hl_call_event {
	uintptr_t function, call_site;
	uintptr_t pc, sp;
};

struct hl_open_call {
	uintptr_t slot;
	struct hl_call_event entered;
	uintptr_t caller_pc, caller_sp; /* where the previous entry's function is waiting */
	uint32_t inlined_selves;        /* open copies of the function that are inlined into itself */
	bool is_guessed;                /* no unwind table gave the slot, so it may be a copy's */
};

struct hl_calls {
	struct hl_open_call *entries; /* [0] is a sentinel */
	size_t count, capacity;       /* without the sentinel */
	uintptr_t low; /* the quick functions take no call below it; at least the bounds' low */
	bool has_lost_calls;
};

/* For hl_stack_adopt. A forked child goes on with its parent's calls. */
void hl_calls_adopt(struct hl_stack *stack);

void hl_calls_enter(struct hl_stack *stack, struct hl_call_event event, uintptr_t fp);
void hl_calls_exit(struct hl_stack *stack, struct hl_call_event event);

/* As hl_stack_capture: the hook's caller, and then each open call. */
struct hl_level *hl_calls_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* For an enter hook that has the same slot as `call`: returns whether it belongs to a function that is
 * inlined there. It does not if it is the entry's own hook again, or comes at the start of another function.
 * Then the entry was left, and its call site has made a new call. */
HL_INLINE bool hl_calls_note_inlined(struct hl_open_call *call, struct hl_call_event event)
{
	enum { LONGEST_PROLOGUE = 256 };
	uintptr_t offset = event.pc - event.function;

	if (event.pc == call->entered.pc ||
	    (offset < LONGEST_PROLOGUE && call->entered.pc - event.function > offset))
		return false;
	call->inlined_selves += event.function == call->entered.function;
	return true;
}

/* Takes a call that comes straight from the innermost entry's function. False for any other call. */
HL_INLINE bool hl_calls_enter_quickly(struct hl_calls *calls, struct hl_call_event event)
{
	size_t count = calls->count;
	struct hl_open_call *top = calls->entries + count;
	uintptr_t caller_sp = top->entered.sp, slot = caller_sp - sizeof slot;

	if (caller_sp == event.sp)
		return top->entered.call_site == event.call_site && hl_calls_note_inlined(top, event);
	if (caller_sp < event.sp || event.sp < calls->low || count == calls->capacity ||
	    hl_word_at(slot) != event.call_site || hl_word_at(top->slot) != top->entered.call_site)
		return false;
	/* A signal handler may use the same entry meanwhile. That shows afterwards as another slot. */
	top[1].slot = slot;
	HL_KEEP_ORDER();
	top[1].entered = event;
	top[1].caller_pc = event.call_site;
	top[1].caller_sp = caller_sp;
	top[1].inlined_selves = 0;
	top[1].is_guessed = false;
	HL_KEEP_ORDER();
	calls->count = count + 1;
	HL_KEEP_ORDER();
	if (HL_LIKELY(calls->entries[count + 1].slot == slot && calls->count > count))
		return true;
	calls->count = HL_MIN(calls->count, count);
	return false;
}

/* Ends the innermost entry if the hook is its own. */
HL_INLINE void hl_calls_close(struct hl_calls *calls, struct hl_call_event event)
{
	size_t count = calls->count;
	struct hl_open_call *top = calls->entries + count;

	if (top->entered.function != event.function || top->entered.call_site != event.call_site)
		return;
	if (top->inlined_selves)
		top->inlined_selves--;
	else
		calls->count = count - 1;
}

/* False if hl_calls_exit must decide. An exit hook that is a tail call has the entry's own slot. */
HL_INLINE bool hl_calls_exit_quickly(struct hl_calls *calls, struct hl_call_event event)
{
	if (event.sp < calls->low || event.sp - sizeof event.sp > calls->entries[calls->count].slot)
		return false;
	hl_calls_close(calls, event);
	return true;
}

#endif
