/* states.h: finds the innermost Python frame of the calling thread, or NULL.
 *
 * Python tells which thread state a thread made or last ran. That state may since have been freed, or be run
 * by another thread, so it is read only with evidence that this thread is running it. Threads and signals: as
 * in unwind/stack.h. */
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

/* For any call but those for pooled blocks. It may capture the native stack. */
const char *hl_states_search_own_frame(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* As hl_states_search_own_frame, but quick for a call through the mem or obj allocator that finds the same
 * thread state as the last one. */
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
