#include "report/write/callers.h"

#include "report/analyse/blame/runtime.h"

static uint32_t is_past_startup(void *context, const struct hl_frame *frame)
{
	(void)context;
	return !hl_frame_may_be_startup(frame);
}

struct hl_stack_memo hl_callers_new(const struct hl_stacks *stacks)
{
	return hl_stack_memo_new(stacks, is_past_startup, NULL, NULL);
}

uint32_t hl_callers_next(struct hl_stack_memo *callers, uint32_t node)
{
	uint32_t caller = hl_stacks_node(callers->stacks, node)->parent;

	return hl_memo_of_stack(callers, node) && !hl_memo_of_stack(callers, caller) ? 0 : caller;
}
