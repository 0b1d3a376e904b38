#include "python/merge.h"

#include "python/positions.h"
#include "python/roles.h"

static bool is_done(const struct hl_stack_merge *merge)
{
	return merge->marker == HL_FRAME_CUT || merge->has_failed;
}

void hl_stack_merge_frame(struct hl_stack_merge *merge, uint32_t frame)
{
	if (merge->count < merge->room)
		merge->frames[merge->count++] = frame;
	else
		merge->marker = HL_FRAME_CUT;
}

static void add_root(struct hl_stack_merge *merge, const struct hl_level *level)
{
	if (!is_done(merge))
		merge->marker = level->frame;
}

static bool is_interpreters(const struct hl_level *level)
{
	return hl_code_has_call(hl_python.code.whole, level->pc & ~HL_RULE_INTERRUPTED);
}

static bool is_loop(const struct hl_level *level)
{
	return hl_native_skip_ends_at(&hl_python.code, level->pc & ~HL_RULE_INTERRUPTED);
}

void hl_stack_merge_native(struct hl_stack_merge *merge, const struct hl_level *native,
                           bool folds_interpreter)
{
	bool has_interpreter = false;

	for (; !hl_level_is_root(native); native--) {
		if (!folds_interpreter || !hl_python.has_own_binary || !is_interpreters(native)) {
			hl_stack_merge_frame(merge, native->frame);
		} else if (!has_interpreter) {
			hl_stack_merge_frame(merge, HL_INTERPRETER_FRAME);
			has_interpreter = true;
		}
	}
	add_root(merge, native);
}

void hl_stack_merge_extension(struct hl_stack_merge *merge, const struct hl_level *native,
                              bool is_pythons_call)
{
	/* Where Python shares its binary with other code, that code may be the extension. Python itself
	 * seldom calls malloc directly. */
	bool skips_binary = hl_python.has_own_binary || is_pythons_call;

	for (const struct hl_level *level = native; !hl_level_is_root(level) && !is_loop(level); level--) {
		if (skips_binary && is_interpreters(level))
			continue;
		enum hl_role role = hl_role_of(level->frame);
		if (role != HL_ROLE_GENERATED || (level == native && !is_pythons_call))
			hl_stack_merge_frame(merge, level->frame);
		if (role != HL_ROLE_RUNTIME)
			return;
	}
}

/* Returns the calling frame. */
static const char *add_python_frame(struct hl_stack_merge *merge, const char *frame)
{
	const struct hl_python_layout *layout = &hl_python.layout;
	uint32_t number = hl_python_positions_number(frame, hl_python_position_of(frame, layout->frame.form));

	merge->has_failed |= !number;
	if (number != HL_HIDDEN_FRAME)
		hl_stack_merge_frame(merge, number);
	return hl_pointer_at(frame, layout->frame.caller);
}

void hl_stack_merge_python(struct hl_stack_merge *merge, const char *frame)
{
	while (frame && !is_done(merge))
		frame = add_python_frame(merge, frame);
}

void hl_stack_merge_mixed(struct hl_stack_merge *merge, const struct hl_level *native, const char *frame)
{
	for (; !hl_level_is_root(native) && !is_done(merge); native--) {
		if (!is_loop(native)) {
			if (!hl_python.has_own_binary || !is_interpreters(native))
				hl_stack_merge_frame(merge, native->frame);
			continue;
		}
		for (bool is_entry = false; frame && !is_entry && !is_done(merge);) {
			is_entry = hl_python_positions_is_entry(frame);
			frame = add_python_frame(merge, frame);
		}
	}
	/* The native stack may have ended early. */
	hl_stack_merge_python(merge, frame);
	add_root(merge, native);
}
