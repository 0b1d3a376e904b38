/* states.h: the innermost Python frame of the calling thread, or NULL.
 *
 * Python tells which thread state a thread made or last ran. By now that one may be freed, or be run by
 * another thread, so it is read only with evidence that this thread is in it. Threads and signals: as in
 * stack.h. */
#ifndef HL_PYTHON_STATES_H
#define HL_PYTHON_STATES_H

#include "base/tls.h"
#include "python/interpreter.h"

HL_INLINE const char *hl_states_frame_at(const char *link)
{
	return link && hl_python.layout.thread.is_indirect
	               ? hl_pointer_at(link, hl_python.layout.thread.indirect_frame)
	               : link;
}

HL_INLINE const char *hl_states_frame_of(const char *state)
{
	return state ? hl_states_frame_at(hl_pointer_at(state, hl_python.layout.thread.frame)) : NULL;
}

/* For a block from Python's pools, which only the holder of the GIL can get. */
HL_INLINE const char *hl_states_running_frame(void)
{
	return hl_states_frame_of(hl_tls.python.state = hl_python.calls.running_state());
}

/* For any other call. It may capture the native stack. */
const char *hl_states_search_own_frame(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* The same, and quick where a call through the allocators of objects finds the state that it had before. */
HL_INLINE const char *hl_states_own_frame(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	const struct hl_python_call *call = &hl_tls.python;

	if (HL_LIKELY(call->hook && hook == call->hook && call->domain != HL_DOMAIN_RAW && call->state &&
	              !hl_code_has_call(hl_python.loader, hook->return_address) &&
	              hl_python.calls.running_state() == call->state))
		return hl_states_frame_at(hl_pointer_at(call->state, hl_python.layout.thread.frame));
	return hl_states_search_own_frame(stack, hook);
}

#endif
