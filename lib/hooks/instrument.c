/* The functions that -finstrument-functions calls. They always pass on, for a tracer of the program's own. */
#include "base/symbols.h"
#include "hooks/call.h"
#include "track/blocks.h"
#include "unwind/calls.h"
#include "unwind/capture.h"

typedef void hook_function(void *function, void *call_site);

hook_function __cyg_profile_func_enter, __cyg_profile_func_exit;

static struct {
	hook_function *enter, *exit;
} next, passed_to; /* `passed_to` is set once it is known that calls need only be passed on */

static bool is_tracking;

/* Finds the next definitions, and returns whether calls are to be tracked. */
static HL_COLD bool decide(void)
{
	HL_STORE(next.exit, (hook_function *)hl_symbol_next("__cyg_profile_func_exit").address);
	HL_STORE(next.enter, (hook_function *)hl_symbol_next("__cyg_profile_func_enter").address);
	/* A resolver of an indirect function runs before thread-local storage has its values. */
	if (!hl_tls.guard)
		return false;
	hl_start();

	enum hl_mode mode = HL_ACQUIRE(hl_current.mode);
	if (mode == HL_MODE_PROFILE && hl_capture_uses_calls()) {
		HL_PUBLISH(is_tracking, true);
	} else if (mode != HL_MODE_UNSTARTED) {
		HL_STORE(passed_to.enter, next.enter);
		HL_STORE(passed_to.exit, next.exit);
	}
	return HL_LOAD(is_tracking);
}

HL_INLINE struct hl_call_event event_at(void *function, void *call_site, const struct hl_hook_frame *hook)
{
	return (struct hl_call_event){ (uintptr_t)function, (uintptr_t)call_site, hook->return_address,
		                       hl_hook_sp(hook) };
}

static HL_NOINLINE void track_in_general(void *function, void *call_site, const struct hl_hook_frame *hook,
                                         bool is_enter)
{
	/* Below a hook that is at work, this is a signal handler or an instrumented allocator, and is left
	 * out. */
	bool is_wanted = (HL_ACQUIRE(is_tracking) || decide()) &&
	                 !(hl_tls.guard & 1 && hl_tls.guard > (uintptr_t)hook);
	struct hl_hook_call call;

	if (is_wanted && hl_call_begin(&call, hook)) {
		struct hl_thread *thread = call.mode == HL_MODE_PROFILE ? call.thread : NULL;
		if (thread && is_enter)
			hl_calls_enter(&thread->stack, event_at(function, call_site, hook), hook->caller_fp);
		else if (thread)
			hl_calls_exit(&thread->stack, event_at(function, call_site, hook));
		/* A new stack depth may be due for a dump. */
		if (thread && is_enter && thread->countdown < 0)
			hl_blocks_slow_work(thread);
		hl_guard_restore(call.guard);
	}
	(is_enter ? HL_LOAD(next.enter) : HL_LOAD(next.exit))(function, call_site);
}

HL_INLINE struct hl_calls *ready_calls(void)
{
	return hl_tls.guard & 1 ? NULL : hl_tls.calls;
}

/* Out of line, so that passing on has no registers to save. */
static HL_NOINLINE void track_enter(void *function, void *call_site, const struct hl_hook_frame *hook)
{
	struct hl_calls *calls = ready_calls();

	if (calls && hl_calls_enter_quickly(calls, event_at(function, call_site, hook)))
		HL_LOAD(next.enter)(function, call_site);
	else
		track_in_general(function, call_site, hook, true);
}

static HL_NOINLINE void track_exit(void *function, void *call_site, const struct hl_hook_frame *hook)
{
	struct hl_calls *calls = ready_calls();

	if (calls && hl_calls_exit_quickly(calls, event_at(function, call_site, hook)))
		HL_LOAD(next.exit)(function, call_site);
	else
		track_in_general(function, call_site, hook, false);
}

HL_EXPORT void __cyg_profile_func_enter(void *function, void *call_site)
{
	hook_function *onward = HL_LOAD(passed_to.enter);

	if (HL_LIKELY(onward)) {
		onward(function, call_site);
		return;
	}
	track_enter(function, call_site, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
}

HL_EXPORT void __cyg_profile_func_exit(void *function, void *call_site)
{
	hook_function *onward = HL_LOAD(passed_to.exit);

	if (HL_LIKELY(onward)) {
		onward(function, call_site);
		return;
	}
	track_exit(function, call_site, HL_HOOK_FRAME);
	HL_NO_TAIL_CALL();
}
