#include "python/merge.h"

#include "python/positions.h"
#include "python/roles.h"

static bool is_done(const struct hl_stack_merge *weave)
{
	return weave->marker == HL_FRAME_CUT || weave->has_failed;
}

static void add(struct hl_stack_merge *weave, uint32_t frame)
{
	if (weave->count < weave->room)
		weave->frames[weave->count++] = frame;
	else
		weave->marker = HL_FRAME_CUT;
}

static void add_root(struct hl_stack_merge *weave, const struct hl_level *level)
{
	if (!is_done(weave))
		weave->marker = level->frame;
}

static bool is_interpreters(const struct hl_level *level)
{
	return hl_code_has_call(hl_python.code.whole, level->pc & ~HL_RULE_INTERRUPTED);
}

static bool is_loop(const struct hl_level *level)
{
	return hl_native_skip_ends_at(&hl_python.code, level->pc & ~HL_RULE_INTERRUPTED);
}

void hl_stack_merge_native(struct hl_stack_merge *weave, const struct hl_level *native)
{
	for (; !hl_level_is_root(native); native--)
		add(weave, native->frame);
	add_root(weave, native);
}

void hl_stack_merge_without_script(struct hl_stack_merge *weave, const struct hl_level *native)
{
	bool has_interpreter = false;

	for (; !hl_level_is_root(native); native--) {
		if (!hl_python.is_alone || !is_interpreters(native)) {
			add(weave, native->frame);
		} else if (!has_interpreter) {
			add(weave, HL_INTERPRETER_FRAME);
			has_interpreter = true;
		}
	}
	add_root(weave, native);
}

void hl_stack_merge_extension(struct hl_stack_merge *weave, const struct hl_level *native,
                              bool is_pythons_call)
{
	/* Where Python shares its binary, that may be the extension too. Python itself seldom calls malloc.
	 */
	bool skips_binary = hl_python.is_alone || is_pythons_call;

	for (const struct hl_level *level = native; !hl_level_is_root(level) && !is_loop(level); level--) {
		if (skips_binary && is_interpreters(level))
			continue;
		enum hl_role role = hl_role_of(level->frame);
		if (role != HL_ROLE_GENERATED || (level == native && !is_pythons_call))
			add(weave, level->frame);
		if (role != HL_ROLE_RUNTIME)
			return;
	}
}

/* Returns the caller. */
static const char *add_script_frame(struct hl_stack_merge *weave, const char *frame)
{
	const struct hl_python_layout *layout = &hl_python.layout;
	uint32_t number =
		hl_python_positions_number(frame, hl_destination_of(frame, layout, layout->frame.is_object));

	weave->has_failed |= !number;
	if (number != HL_PLACE_UNSEEN)
		add(weave, number);
	return hl_pointer_at(frame, layout->frame.caller);
}

void hl_stack_merge_script(struct hl_stack_merge *weave, const char *frame)
{
	while (frame && !is_done(weave))
		frame = add_script_frame(weave, frame);
}

void hl_stack_merge_mixed(struct hl_stack_merge *weave, const struct hl_level *native, const char *frame)
{
	for (; !hl_level_is_root(native) && !is_done(weave); native--) {
		if (!is_loop(native)) {
			if (!hl_python.is_alone || !is_interpreters(native))
				add(weave, native->frame);
			continue;
		}
		for (bool is_entry = false; frame && !is_entry && !is_done(weave);) {
			is_entry = hl_python_positions_is_entry(frame);
			frame = add_script_frame(weave, frame);
		}
	}
	/* The native stack may have ended early. */
	hl_stack_merge_script(weave, frame);
	add_root(weave, native);
}
