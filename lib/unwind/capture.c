#include "unwind/capture.h"

#include "base/settings.h"

/* MALT counts four frames of its own. */
enum { OWN_FRAMES = 4 };

static uint32_t frames_skipped(void)
{
	return (uint32_t)HL_MAX(HL_SETTING(STACK_SKIP), OWN_FRAMES) - OWN_FRAMES;
}

bool hl_capture_is_plain(void)
{
	return HL_SETTING(STACK_MODE) == HL_STACK_BACKTRACE && !HL_SETTING(STACK_LIBUNWIND) &&
	       !frames_skipped();
}

uint32_t hl_capture_depth(void)
{
	return (uint32_t)HL_SETTING(STACK_DEPTH) + frames_skipped();
}

struct hl_level *hl_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	if (HL_SETTING(STACK_MODE) == HL_STACK_NONE) {
		stack->top = hl_stack_set_root(stack, HL_FRAME_UNRECORDED);
		hl_stack_distrust(stack);
		return stack->top;
	}
	struct hl_level *top = hl_stack_capture(stack, hook);

	/* A stack that is too short keeps its outermost frame. */
	for (uint32_t i = frames_skipped(); i && top && top > stack->levels + 1; i--)
		top--;
	return top;
}

void hl_capture_prepare(void)
{
	hl_stack_prepare();
}
