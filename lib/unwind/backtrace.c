/* Takes stacks with glibc's backtrace(), on processors that have no unwinder here. Many times slower. */
#include "unwind/addresses.h"

#if !HL_CPU_UNWINDS

#include <execinfo.h>

static bool is_prepared;

/* The first call loads libgcc, which waits for the loader's lock and allocates. */
void hl_stack_prepare(void)
{
	void *address;

	backtrace(&address, 1);
	HL_PUBLISH(is_prepared, true);
}

/* backtrace() does not tell signal frames from others. */
bool hl_stack_is_outside_handler(const struct hl_stack *stack)
{
	(void)stack;
	return false;
}

bool hl_stack_step(struct hl_registers *at, struct hl_stack_bounds *bounds)
{
	(void)at;
	(void)bounds;
	return false;
}

struct hl_level *hl_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	struct hl_level *top = HL_ACQUIRE(is_prepared) ? hl_addresses_capture(stack, hook, backtrace) : NULL;

	if (!top)
		top = hl_stack_put(stack, hl_stack_set_root(stack, HL_FRAME_BROKEN), hook->return_address, 0);
	if (hl_bounds_deepen(&stack->bounds, hl_hook_sp(hook)) && hl_stack_on_deeper)
		hl_stack_on_deeper(stack, top);
	return top;
}

#endif
