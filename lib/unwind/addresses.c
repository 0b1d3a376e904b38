#include "unwind/addresses.h"

#include <errno.h>

/* In a backtrace(), an interrupted instruction looks like a return address. It follows a signal frame. */
static void mark_interrupted(uintptr_t *addresses, int count)
{
	for (int i = 1; i < count; i++)
		if (hl_rules_get(addresses[i - 1]).kind == HL_RULE_SIGNAL)
			addresses[i] |= HL_RULE_INTERRUPTED;
}

struct hl_level *hl_addresses_capture(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                      int (*list)(void **addresses, int capacity))
{
	uintptr_t *addresses = (uintptr_t *)stack->walked;
	int saved_errno = errno, depth = (int)stack->depth;
	int count = list((void **)addresses, HL_MAX_OWN_FRAMES + depth + 1);

	errno = saved_errno;
	for (; count > 0 && *addresses != hook->return_address; count--)
		addresses++;
	if (count <= 0)
		return NULL;
	uint32_t marker = count > depth ? HL_FRAME_CUT : 0;
	count = HL_MIN(count, depth);
	mark_interrupted(addresses, count);
	if (HL_CPU_UNWINDS && !marker && hl_rules_get(addresses[count - 1]).kind != HL_RULE_OUTERMOST)
		marker = HL_FRAME_BROKEN;

	struct hl_level *level = hl_stack_set_root(stack, marker);
	while (level && count)
		level = hl_stack_put(stack, level, addresses[--count], 0);
	hl_stack_invalidate(stack);
	return level;
}
