#include "unwind/capture.h"

#include "base/notice.h"
#include "base/settings.h"
#include "python/functions.h"
#include "python/positions.h"
#include "python/roles.h"
#include "python/stack.h"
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

static struct hl_level *skip_frames(struct hl_level *top)
{
	/* A stack that is too short keeps its outermost frame. */
	for (uint32_t i = frames_skipped(); i && top && !hl_level_is_root(top) && !hl_level_is_root(top - 1);
	     i--)
		top--;
	return top;
}

static struct hl_level *unwind(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	return skip_frames(uses_libunwind() ? hl_libunwind_capture(stack, hook)
	                                    : hl_stack_capture(stack, hook));
}

static struct hl_level *capture_marker(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                       uint32_t marker)
{
	stack->top = hl_stack_set_root(stack, marker);
	hl_stack_distrust(stack);
	if (hl_bounds_deepen(&stack->bounds, hl_hook_sp(hook)))
		hl_stack_tell_deeper(stack, stack->top);
	return stack->top;
}

static struct hl_level *capture_natively(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	enum hl_stack_mode mode = HL_SETTING(STACK_MODE);

	/* Learning a rule has the caller's binary examined for Python. */
	if ((mode == HL_STACK_NONE || mode == HL_STACK_PYTHON) && HL_SETTING(PYTHON_INSTRU))
		hl_rules_get(hook->return_address);
	if (mode == HL_STACK_NONE)
		return capture_marker(stack, hook, HL_FRAME_UNRECORDED);
	/* A Python that heapline cannot read gets native stacks. */
	if (mode == HL_STACK_PYTHON && (hl_python_is_present() || !hl_python.trouble))
		return capture_marker(stack, hook, HL_FRAME_NO_PYTHON);
	return hl_capture_uses_calls() ? skip_frames(hl_calls_capture(stack, hook)) : unwind(stack, hook);
}

struct hl_level *hl_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	return hl_python_is_present() ? hl_python_stack_capture(stack, hook) : capture_natively(stack, hook);
}

void hl_capture_reset(hl_module_watcher *watch)
{
	bool reads_script =
		HL_SETTING(STACK_MODE) != HL_STACK_NONE && HL_SETTING(PYTHON_STACK) != HL_PYTHON_MODE_NONE;

	hl_rules_init(watch);
	hl_functions_reset();
	hl_python_positions_reset();
	hl_roles_reset();
	hl_python_stack_plan = (struct hl_python_stack_plan){
		.frames = !reads_script                               ? HL_PYTHON_STACK_NONE
		          : HL_SETTING(STACK_MODE) == HL_STACK_PYTHON ? HL_PYTHON_STACK_ONLY
		          : HL_SETTING(PYTHON_MIX)                    ? HL_PYTHON_STACK_MIXED
		                                                      : HL_PYTHON_STACK_WITH_EXTENSION,
		.depth = (uint32_t)HL_SETTING(STACK_DEPTH),
		.capture = capture_natively,
		.unwind = unwind,
	};
	hl_python_stack_plan.follows_trails =
		hl_python_stack_plan.frames == HL_PYTHON_STACK_ONLY ||
		(hl_python_stack_plan.frames == HL_PYTHON_STACK_WITH_EXTENSION && !uses_libunwind() &&
	         !frames_skipped());
}

enum hl_python_find hl_capture_find_python(const struct hl_loaded_module *module)
{
	enum hl_python_find find = HL_SETTING(PYTHON_INSTRU) ? hl_python_examine(module) : HL_FOUND_NO_PYTHON;

	if (find == HL_FOUND_PYTHON)
		hl_python_positions_reset();
	return find;
}

void hl_capture_prepare(void)
{
	hl_stack_prepare();
	if (uses_libunwind())
		hl_libunwind_load();
	if (HL_SETTING(STACK_MODE) == HL_STACK_ENTER_EXIT && !hl_capture_uses_calls())
		hl_notice_post("enter-exit needs x86-64, so the stacks are unwound");
}
