#include "unwind/capture.h"

#include "base/say.h"
#include "base/settings.h"
#include "unwind/calls.h"
#include "unwind/libunwind.h"

/* stack:skip counts as MALT does, which has four frames of its own. */
static uint32_t frames_skipped(void)
{
	return (uint32_t)HL_MAX(HL_SETTING(STACK_SKIP), HL_OWN_FRAMES) - HL_OWN_FRAMES;
}

static bool uses_libunwind(void)
{
	return HL_SETTING(STACK_MODE) == HL_STACK_BACKTRACE && HL_SETTING(STACK_LIBUNWIND);
}

bool hl_capture_unwinds_plainly(void)
{
	return !uses_libunwind() && !frames_skipped();
}

bool hl_capture_uses_calls(void)
{
	return HL_CPU_IS_X86 && HL_SETTING(STACK_MODE) == HL_STACK_ENTER_EXIT;
}

uint32_t hl_capture_depth(void)
{
	return (uint32_t)HL_SETTING(STACK_DEPTH) + frames_skipped();
}

/* A stack that is too short keeps its outermost frame. */
static struct hl_level *skip_frames(struct hl_level *top)
{
	for (uint32_t i = frames_skipped(); i && top && !hl_level_is_root(top) && !hl_level_is_root(top - 1);
	     i--)
		top--;
	return top;
}

struct hl_level *hl_capture_by_unwinding(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	return skip_frames(uses_libunwind() ? hl_libunwind_capture(stack, hook)
	                                    : hl_stack_capture(stack, hook));
}

struct hl_level *hl_capture_native(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	return hl_capture_uses_calls() ? skip_frames(hl_calls_capture(stack, hook))
	                               : hl_capture_by_unwinding(stack, hook);
}

struct hl_level *hl_capture_marker(struct hl_stack *stack, const struct hl_hook_frame *hook, uint32_t marker)
{
	stack->top = hl_stack_set_root(stack, marker);
	hl_stack_invalidate(stack);
	if (hl_bounds_deepen(&stack->bounds, hl_hook_sp(hook)) && hl_stack_on_deeper)
		hl_stack_on_deeper(stack, stack->top);
	return stack->top;
}

void hl_capture_prepare(void)
{
	if (!HL_CPU_UNWINDS)
		hl_stack_prepare();
	if (uses_libunwind())
		hl_libunwind_load();
	if (HL_SETTING(STACK_MODE) == HL_STACK_ENTER_EXIT && !hl_capture_uses_calls())
		hl_notice_post("enter-exit needs x86-64, so the stacks are unwound");
}
