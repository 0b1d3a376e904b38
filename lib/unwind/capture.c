#include "unwind/capture.h"

#include "base/notice.h"
#include "base/settings.h"
#include "unwind/calls.h"
#include "unwind/libunwind.h"

/* MALT counts four frames of its own. */
static uint32_t frames_skipped(void)
{
	return (uint32_t)HL_MAX(HL_SETTING(STACK_SKIP), HL_OWN_FRAMES) - HL_OWN_FRAMES;
}

bool hl_capture_is_plain(void)
{
	return HL_SETTING(STACK_MODE) == HL_STACK_BACKTRACE && !HL_SETTING(STACK_LIBUNWIND) &&
	       !frames_skipped();
}

bool hl_capture_uses_calls(void)
{
#ifdef __x86_64__
	return HL_SETTING(STACK_MODE) == HL_STACK_ENTER_EXIT;
#else
	return false;
#endif
}

static bool uses_libunwind(void)
{
	return HL_SETTING(STACK_MODE) == HL_STACK_BACKTRACE && HL_SETTING(STACK_LIBUNWIND);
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
		if (hl_bounds_deepen(&stack->bounds, (uintptr_t)(hook + 1)))
			hl_stack_tell_deeper(stack, stack->top);
		return stack->top;
	}
	struct hl_level *top = hl_capture_uses_calls() ? hl_calls_capture(stack, hook)
	                       : uses_libunwind()      ? hl_libunwind_capture(stack, hook)
	                                               : hl_stack_capture(stack, hook);

	/* A stack that is too short keeps its outermost frame. */
	for (uint32_t i = frames_skipped(); i && top && top > stack->levels + 1; i--)
		top--;
	return top;
}

void hl_capture_prepare(void)
{
	hl_stack_prepare();
	if (uses_libunwind())
		hl_libunwind_load();
	if (HL_SETTING(STACK_MODE) == HL_STACK_ENTER_EXIT && !hl_capture_uses_calls())
		hl_notice_post("enter-exit needs x86-64, so the stacks are unwound");
}
