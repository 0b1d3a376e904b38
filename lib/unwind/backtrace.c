/* Takes stacks with glibc's backtrace(), on processors that have no unwinder here. Many times slower. */
#include "unwind/cpu.h"
#include "unwind/stack.h"

#if !HL_CPU_UNWINDS

#include <errno.h>
#include <execinfo.h>

enum { MAX_OWN_FRAMES = 8 };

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

struct hl_level *hl_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	/* The room of the walked frames and the readings holds more addresses than this. */
	void **addresses = (void **)stack->walked;
	int saved_errno = errno, depth = (int)stack->depth, first = 0;
	int count = HL_ACQUIRE(is_prepared) ? backtrace(addresses, MAX_OWN_FRAMES + depth + 1) : 0;

	errno = saved_errno;
	while (first < count && (uintptr_t)addresses[first] != hook->return_address)
		first++;
	uint32_t marker = count - first > depth ? HL_FRAME_CUT : 0;
	if (first == count) {
		addresses[0] = (void *)hook->return_address;
		first = 0;
		count = 1;
		marker = HL_FRAME_BROKEN;
	}

	struct hl_level *level = hl_stack_set_root(stack, marker);
	for (int i = HL_MIN(count, first + depth) - 1; i >= first; i--, level++) {
		uintptr_t pc = (uintptr_t)addresses[i];
		uint32_t frame = hl_rules_get(pc).frame;
		if (!frame)
			return NULL;
		level[1] = (struct hl_level){ .pc = pc,
			                      .hash = hl_stack_hash(level->hash, frame),
			                      .frame = frame };
	}
	stack->top = level;
	return level;
}

#endif
