#include "python/states.h"

/* Whether the evaluation loop is on the native stack. A stack that cannot be followed to its end counts as
 * yes, for the sake of JIT code. */
static bool may_be_in_loop(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	const struct hl_level *level = hl_stack_capture(stack, hook);

	for (; level && !hl_level_is_root(level); level--)
		if (hl_native_skip_ends_at(&hl_python.code, level->pc & ~HL_RULE_INTERRUPTED))
			return true;
	return level && level->frame;
}

/* Whether it is safe to have Python read its thread-local variables. A library's are made on first use, by
 * the loader and with malloc. */
static bool may_use_variables(const struct hl_hook_frame *hook)
{
	return HL_LIKELY(!hl_python.loader.size) ||
	       (hl_tls.python.has_variables && !hl_code_has_call(hl_python.loader, hook->return_address));
}

/* As Python ends, it frees the states of daemon threads, which may go on in native code. */
static const char *frame_without_gil(const char *state)
{
	const char *link =
		hl_python.calls.is_finalizing()
			? NULL
			: HL_ACQUIRE(*(const char *const *)(state + hl_python.layout.thread.frame));

	return hl_python.calls.is_finalizing() ? NULL : hl_states_frame_at(link);
}

const char *hl_states_search_own_frame(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	struct hl_python_call *call = &hl_tls.python;

	if (!call->hook && HL_ACQUIRE(hl_python.state) != HL_PYTHON_RUNNING)
		return NULL;
	/* The mem and obj domains need the GIL, but some callers get away without it. */
	bool claims_gil = call->hook && call->domain != HL_DOMAIN_RAW;
	const char *running = may_use_variables(hook) ? hl_python.calls.running_state() : NULL;
	if (running && (hl_python.layout.has_local_running_state ||
	                (claims_gil && (running == call->state || running == hl_python.calls.own_state()))))
		return hl_states_frame_of(call->state = running);

	if (hl_python.layout.has_local_own_state && !may_use_variables(hook))
		return NULL;
	const char *own = hl_python.calls.own_state();
	const char *state = hl_python.has_hooked_objects ? call->state : own;
	if (!state || (state != own && state != running) || !may_be_in_loop(stack, hook))
		return NULL;
	return frame_without_gil(state);
}
