#include "python/stack.h"

#include "base/memory.h"
#include "python/merge.h"
#include "python/roles.h"
#include "python/states.h"

struct hl_python_stack_plan hl_python_stack_plan;

/* The root has no marker while there are levels of places. */
static void forget_levels(struct hl_python_stack *script, uint32_t marker)
{
	script->top = script->levels;
	script->levels[0] = hl_level_root(marker);
	script->changes = 0;
}

static HL_COLD struct hl_python_stack *make_script(struct hl_stack *stack)
{
	/* Besides the frames there are the root and the allocator. */
	size_t depth = hl_python_stack_plan.depth, levels = (depth + 2) * sizeof(struct hl_level);
	struct hl_python_stack *script =
		hl_memory_map(sizeof *script + levels + depth * (sizeof(char *) + sizeof(uint32_t)));

	if (!script)
		return NULL;
	script->frames = (const char **)((char *)script->levels + levels);
	script->numbers = (uint32_t *)(script->frames + depth);
	script->rules_era = HL_ACQUIRE(hl_rules.era);
	forget_levels(script, 0);
	return stack->script = script;
}

static void catch_up(struct hl_python_stack *script)
{
	uint64_t changes = hl_python_stack_changes(), rules_era = HL_ACQUIRE(hl_rules.era);

	if (script->changes == changes)
		return;
	for (int i = 0; script->rules_era != rules_era && i < 1 << HL_TRAIL_BITS; i++)
		script->trails[i].values[0] = 0;
	script->rules_era = rules_era;
	forget_levels(script, 0);
	script->changes = changes;
}

HL_INLINE struct hl_level *put(struct hl_level *caller, uint32_t frame)
{
	struct hl_level *level = caller + 1;

	level->hash = hl_python_stack_hash_with(caller->hash, frame);
	level->frame = frame;
	level->node = 0;
	return level;
}

HL_INLINE struct hl_level *follow(struct hl_python_stack *script, const char *frame, bool is_object)
{
	const struct hl_python_layout *layout = &hl_python.layout;
	const unsigned caller = layout->frame.caller;
	const char **first = script->frames, **next = first;
	const char **const end = first + hl_python_stack_plan.depth - HL_INNER_FRAMES;
	struct hl_level *level = script->levels;

	for (; frame; frame = hl_pointer_at(frame, caller)) {
		if (HL_UNLIKELY(next == end))
			return NULL;
		*next++ = frame;
	}
	const char **const last_known = next - HL_MIN(next - first, script->top - level);
	for (; next != last_known && level[1].pc == hl_destination_of(next[-1], layout, is_object); next--)
		(++level)->sp = (uintptr_t)next[-1];
	for (; next != first; next--) {
		uintptr_t place = hl_destination_of(next[-1], layout, is_object);
		uint32_t number = hl_python_positions_number(next[-1], place);
		if (HL_UNLIKELY(!number)) {
			script->top = level;
			return NULL;
		}
		level = put(level, number == HL_PLACE_UNSEEN ? 0 : number);
		level->sp = (uintptr_t)next[-1];
		level->pc = place;
	}
	return script->top = level;
}

struct hl_level *hl_python_stack_follow(struct hl_python_stack *script, const char *frame)
{
	return hl_python.layout.frame.is_object ? follow(script, frame, true) : follow(script, frame, false);
}

const struct hl_trail *hl_python_stack_other_trail(const struct hl_stack *stack,
                                                   const struct hl_hook_frame *hook, size_t index)
{
	static const struct hl_native_skip everything = { .ends[0].size = UINTPTR_MAX };
	const struct hl_native_skip *passage =
		hl_python_stack_plan.frames == HL_PYTHON_STACK_ONLY ? &everything : &hl_python.code;
	struct hl_trail *trail = &stack->script->trails[index],
			*neighbour = &stack->script->trails[index ^ 1];

	if (hl_trail_holds(neighbour, stack, hook))
		return neighbour;
	if (trail->values[0])
		*neighbour = *trail;
	if (hl_native_skip_walk(passage, stack, hook, trail) &&
	    (!trail->frame || hl_role_of(trail->frame) == HL_ROLE_EXTENSION))
		return trail;
	trail->values[0] = 0;
	return NULL;
}

static struct hl_level *put_all(struct hl_level *level, const struct hl_stack_merge *weave)
{
	for (uint32_t i = weave->count; i--;)
		level = put(level, weave->frames[i]);
	return level;
}

static struct hl_stack_merge new_weave(const struct hl_python_stack *script)
{
	return (struct hl_stack_merge){ .frames = script->numbers, .room = hl_python_stack_plan.depth };
}

static struct hl_level *levels_of(struct hl_python_stack *script, const struct hl_stack_merge *weave)
{
	if (weave->has_failed)
		return NULL;
	forget_levels(script, weave->marker || weave->count ? weave->marker : HL_FRAME_NO_PYTHON);
	return put_all(script->levels, weave);
}

static struct hl_level *capture_outside(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	struct hl_stack_merge weave = new_weave(stack->script);
	const struct hl_level *native = hl_python_stack_plan.capture(stack, hook);

	if (!native)
		return NULL;
	if (hl_python_stack_plan.frames == HL_PYTHON_STACK_NONE)
		hl_stack_merge_native(&weave, native);
	else
		hl_stack_merge_without_script(&weave, native);
	return levels_of(stack->script, &weave);
}

static struct hl_level *capture_mixed(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                      const char *frame)
{
	struct hl_stack_merge weave = new_weave(stack->script);
	const struct hl_level *native = hl_python_stack_plan.unwind(stack, hook);

	if (!native)
		return NULL;
	hl_stack_merge_mixed(&weave, native, frame);
	return levels_of(stack->script, &weave);
}

/* False for lack of memory. A capture is also what measures the stack's depth. */
static bool weave_extension(struct hl_stack_merge *weave, struct hl_stack *stack,
                            const struct hl_hook_frame *hook)
{
	bool has_trail = hl_python_stack_plan.follows_trails && (hl_tls.python.hook || hl_python.is_alone) &&
	                 hl_bounds_contain(&stack->bounds, hl_hook_sp(hook));
	const struct hl_trail *trail = has_trail ? hl_python_stack_trail(stack, hook) : NULL;

	if (trail) {
		weave->frames[0] = trail->frame;
		weave->count = trail->frame != 0;
		return true;
	}
	const struct hl_level *native = hl_python_stack_plan.unwind(stack, hook);
	if (native && hl_python_stack_plan.frames == HL_PYTHON_STACK_WITH_EXTENSION)
		hl_stack_merge_extension(weave, native, hl_tls.python.hook);
	return native;
}

static struct hl_level *capture_script(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                       const char *frame)
{
	struct hl_python_stack *script = stack->script;
	struct hl_stack_merge weave = new_weave(script);

	catch_up(script);
	if (!weave_extension(&weave, stack, hook))
		return NULL;
	if (weave.room >= HL_INNER_FRAMES) {
		struct hl_level *level = hl_python_stack_follow(script, frame);
		if (level && level->hash != script->levels->hash &&
		    level - script->levels + weave.count <= weave.room)
			return put_all(level, &weave);
	}
	uint32_t native_count = weave.count;
	hl_stack_merge_script(&weave, frame);
	/* Its only frames may be ones that are not shown. */
	if (weave.count == native_count && !weave.marker && !weave.has_failed)
		return capture_outside(stack, hook);
	return levels_of(script, &weave);
}

static struct hl_level *capture(struct hl_stack *stack, const struct hl_hook_frame *hook, const char *frame)
{
	if (!frame || hl_python_stack_plan.frames == HL_PYTHON_STACK_NONE ||
	    HL_LOAD(hl_python_positions.is_stale))
		return capture_outside(stack, hook);
	return hl_python_stack_plan.frames == HL_PYTHON_STACK_MIXED ? capture_mixed(stack, hook, frame)
	                                                            : capture_script(stack, hook, frame);
}

/* What pymalloc takes for its own tables is no line's doing. */
static struct hl_level *capture_tables(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	struct hl_stack_merge weave = new_weave(stack->script);

	if (hl_python_stack_plan.frames == HL_PYTHON_STACK_NONE ||
	    hl_python_stack_plan.frames == HL_PYTHON_STACK_ONLY)
		return capture_outside(stack, hook);
	weave.frames[weave.count++] = HL_INTERPRETER_FRAME;
	return levels_of(stack->script, &weave);
}

static struct hl_level *with_domain(struct hl_level *level, enum hl_domain domain)
{
	return level ? put(level, HL_INTERPRETER_FRAME + domain) : NULL;
}

/* Python's JIT, from 3.13 on, does not keep a frame's place up to date. Its code ends the last native
 * capture.
 */
static void look_for_jit(const struct hl_stack *stack)
{
	const struct hl_level *outermost = stack->levels + 1;

	if (hl_python.version >= 0x030d0000 && stack->levels->frame == HL_FRAME_BROKEN &&
	    stack->top >= outermost && hl_role_of(outermost->frame) == HL_ROLE_GENERATED &&
	    (stack->top == outermost || hl_code_has_call(hl_python.code.whole, outermost[1].pc)))
		HL_STORE(hl_python.has_met_jit, true);
}

struct hl_level *hl_python_stack_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	const struct hl_python_call *call = &hl_tls.python;

	if (!stack->script && !make_script(stack))
		return NULL;
	if (!call->hook)
		return capture(stack, hook, hl_states_own_frame(stack, hook));
	hook = call->hook;
	if (call->source == HL_BLOCK_AWAITED)
		return with_domain(capture_tables(stack, hook), HL_DOMAIN_RAW);
	const char *frame = call->source == HL_BLOCK_POOLED ? hl_states_running_frame()
	                                                    : hl_states_own_frame(stack, hook);
	struct hl_level *level = with_domain(capture(stack, hook, frame), call->domain);
	if (call->source == HL_BLOCK_POOLED)
		look_for_jit(stack);
	return level;
}
