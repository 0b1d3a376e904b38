#include "report/write/callers.h"

#include "report/analyse/blame/startup.h"

static uint32_t is_past(void *context, const struct hl_frame *frame)
{
	(void)context;
	return !hl_frame_may_be_startup(frame);
}

static uint32_t either(void *context, uint32_t of_caller, uint32_t of_frame)
{
	(void)context;
	return of_caller | of_frame;
}

struct hl_callers hl_callers_new(const struct hl_stacks *stacks)
{
	return (struct hl_callers){ hl_stack_memo_new(stacks, is_past, either, NULL) };
}

void hl_callers_free(struct hl_callers *callers)
{
	hl_stack_memo_free(&callers->past_startup);
}

uint32_t hl_callers_next(struct hl_callers *callers, uint32_t node)
{
	struct hl_stack_memo *past_startup = &callers->past_startup;
	uint32_t caller = hl_stacks_node(past_startup->stacks, node)->parent;

	return hl_memo_of_stack(past_startup, node) && !hl_memo_of_stack(past_startup, caller) ? 0 : caller;
}
