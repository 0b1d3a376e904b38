#include "python/stack.h"

#include "base/memory.h"
#include "base/settings.h"
#include "python/functions.h"
#include "python/merge.h"
#include "python/roles.h"
#include "python/states.h"
#include "unwind/capture.h"

/* The cell cache adds two frames inside the callers: the innermost Python frame, and an extension's. */
enum { INNER_FRAMES = 2 };

/* Which frames a stack has in a process with Python. */
static enum { NATIVE_ONLY, PYTHON_ONLY, WITH_EXTENSION, MIXED } style;
static bool uses_skips; /* no setting asks for more of the native frames than a native skip tells */

void hl_capture_reset(hl_module_watcher *watch)
{
	hl_rules_init(watch);
	hl_functions_reset();
	hl_python_positions_reset();
	hl_roles_reset();
	if (HL_SETTING(STACK_MODE) == HL_STACK_NONE || HL_SETTING(PYTHON_STACK) == HL_PYTHON_MODE_NONE)
		style = NATIVE_ONLY;
	else if (HL_SETTING(STACK_MODE) == HL_STACK_PYTHON)
		style = PYTHON_ONLY;
	else
		style = HL_SETTING(PYTHON_MIX) ? MIXED : WITH_EXTENSION;
	uses_skips = style == PYTHON_ONLY || (style == WITH_EXTENSION && hl_capture_unwinds_plainly());
}

bool hl_python_stack_is_wanted(void)
{
	return style != NATIVE_ONLY;
}

bool hl_python_stack_is_cacheable(void)
{
	return uses_skips && HL_SETTING(STACK_DEPTH) >= INNER_FRAMES;
}

/* `marker` must be 0 if hl_python_stack_follow is to add levels. */
static void forget_levels(struct hl_python_stack *python, uint32_t marker)
{
	python->top = python->levels;
	python->levels[0] = hl_level_root(marker);
	python->changes = 0;
}

HL_COLD struct hl_python_stack *hl_python_stack_make(struct hl_stack *stack)
{
	/* Besides the frames there are the root and the domain. */
	size_t depth = HL_SETTING(STACK_DEPTH), levels = (depth + 2) * sizeof(struct hl_level);
	struct hl_python_stack *python =
		hl_memory_map(sizeof *python + levels + depth * (sizeof(char *) + sizeof(uint32_t)));

	if (!python)
		return NULL;
	python->frames = (const char **)((char *)python->levels + levels);
	python->numbers = (uint32_t *)(python->frames + depth);
	forget_levels(python, 0);
	return stack->python = python;
}

/* A frame of 0 is not shown, and leaves the hash as it is. */
HL_INLINE uint64_t hash_with(uint64_t callers, uint32_t frame)
{
	return frame ? hl_stack_hash(callers, frame) : callers;
}

HL_INLINE struct hl_level *put(struct hl_level *caller, uint32_t frame)
{
	struct hl_level *level = caller + 1;

	level->hash = hash_with(caller->hash, frame);
	level->frame = frame;
	level->node = 0;
	return level;
}

uint64_t hl_python_stack_hash(const struct hl_python_stack *python, const struct hl_level *callers,
                              uintptr_t position, uint32_t extension, enum hl_domain domain)
{
	uint32_t number = hl_python_positions_known(position);
	uint64_t hash = hash_with(callers->hash, number == HL_HIDDEN_FRAME ? 0 : number);

	if (!number || hash == python->levels->hash)
		return 0;
	return hash_with(hash_with(hash, extension), hl_domain_frame(domain));
}

HL_INLINE struct hl_level *follow(struct hl_python_stack *python, const char *frame,
                                  enum hl_position_form form)
{
	const unsigned caller = hl_python.layout.frame.caller;
	const char **first = python->frames, **next = first;
	const char **const end = first + HL_SETTING(STACK_DEPTH) - INNER_FRAMES;
	struct hl_level *level = python->levels;

	for (; frame; frame = hl_pointer_at(frame, caller)) {
		if (HL_UNLIKELY(next == end))
			return NULL;
		*next++ = frame;
	}
	const char **const last_known = next - HL_MIN(next - first, python->top - level);
	for (; next != last_known && level[1].pc == hl_python_position_of(next[-1], form); next--)
		(++level)->sp = (uintptr_t)next[-1];
	for (; next != first; next--) {
		uintptr_t position = hl_python_position_of(next[-1], form);
		uint32_t number = hl_python_positions_number(next[-1], position);
		if (HL_UNLIKELY(!number)) {
			python->top = level;
			return NULL;
		}
		level = put(level, number == HL_HIDDEN_FRAME ? 0 : number);
		level->sp = (uintptr_t)next[-1];
		level->pc = position;
	}
	return python->top = level;
}

struct hl_level *hl_python_stack_follow(struct hl_python_stack *python, const char *frame)
{
	if (HL_LIKELY(hl_python.layout.frame.form == HL_POSITION_POINTER))
		return follow(python, frame, HL_POSITION_POINTER);
	return hl_python.layout.frame.form == HL_POSITION_INDEX ? follow(python, frame, HL_POSITION_INDEX)
	                                                        : follow(python, frame, HL_POSITION_IN_COPY);
}

static HL_NOINLINE bool record_skip(struct hl_stack *stack, const struct hl_hook_frame *hook, uint64_t key,
                                    struct hl_signature *skip)
{
	enum { MOST_WORDS = 256 };
	static const struct hl_native_skip ends_at_once = { .ends[0].size = UINTPTR_MAX };
	struct hl_signature_recorder recorder = hl_signature_begin(&stack->signatures, hook, MOST_WORDS);
	uint32_t frame;

	if (!hl_native_skip_walk(style == PYTHON_ONLY ? &ends_at_once : &hl_python.code, stack, &recorder,
	                         &frame) ||
	    (frame && hl_role_of(frame) != HL_ROLE_EXTENSION))
		return false;
	*skip = hl_signature_end(&stack->signatures, &recorder, key, frame);
	hl_signatures_enter(&stack->signatures, *skip, hook);
	return true;
}

bool hl_python_stack_skip(struct hl_stack *stack, const struct hl_hook_frame *hook, struct hl_signature *skip)
{
	if (!hl_bounds_contain(&stack->bounds, hl_hook_sp(hook)))
		return false;
	uint64_t key = hl_stack_key(stack, hook, &hl_python);
	const struct hl_signature *known = hl_signatures_find(&stack->signatures, key, hook);
	if (!known)
		return record_skip(stack, hook, key, skip);
	*skip = *known;
	return true;
}

static struct hl_level *put_all(struct hl_level *level, const struct hl_stack_merge *merge)
{
	for (uint32_t i = merge->count; i--;)
		level = put(level, merge->frames[i]);
	return level;
}

static struct hl_stack_merge new_merge(const struct hl_stack *stack)
{
	return (struct hl_stack_merge){ .frames = stack->python->numbers,
		                        .room = (uint32_t)HL_SETTING(STACK_DEPTH) };
}

static struct hl_level *levels_of(struct hl_python_stack *python, const struct hl_stack_merge *merge)
{
	if (merge->has_failed)
		return NULL;
	forget_levels(python, merge->marker || merge->count ? merge->marker : HL_FRAME_NO_PYTHON);
	return put_all(python->levels, merge);
}

/* For the values of stack:mode that take no native stack. */
static HL_NOINLINE struct hl_level *capture_no_frames(struct hl_stack *stack,
                                                      const struct hl_hook_frame *hook)
{
	/* Learning the caller's rule has its binary examined for Python. */
	if (HL_SETTING(PYTHON_INSTRU))
		hl_rules_get(hook->return_address);
	if (HL_SETTING(STACK_MODE) == HL_STACK_NONE)
		return hl_capture_marker(stack, hook, HL_FRAME_UNRECORDED);
	/* A Python that heapline cannot read gets native stacks. */
	return hl_python.trouble && !hl_python_is_present()
	               ? hl_capture_native(stack, hook)
	               : hl_capture_marker(stack, hook, HL_FRAME_NO_PYTHON);
}

static struct hl_level *capture_natively(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	enum hl_stack_mode mode = HL_SETTING(STACK_MODE);

	return mode == HL_STACK_NONE || mode == HL_STACK_PYTHON ? capture_no_frames(stack, hook)
	                                                        : hl_capture_native(stack, hook);
}

/* Takes the whole native stack. Python's frames from `frame` outwards, if any, are mixed into it. */
static struct hl_level *capture_and_merge(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                          const char *frame)
{
	struct hl_stack_merge merge = new_merge(stack);
	const struct hl_level *native =
		frame ? hl_capture_by_unwinding(stack, hook) : capture_natively(stack, hook);

	if (!native)
		return NULL;
	if (frame)
		hl_stack_merge_mixed(&merge, native, frame);
	else
		hl_stack_merge_native(&merge, native, style != NATIVE_ONLY);
	return levels_of(stack->python, &merge);
}

/* False for lack of memory. A stack that is deeper than any before is unwound even where no native frame is
 * wanted, because unwinding also measures the stack's use. */
static bool merge_extension(struct hl_stack_merge *merge, struct hl_stack *stack,
                            const struct hl_hook_frame *hook)
{
	struct hl_signature skip;

	if (uses_skips && (hl_tls.python.hook || hl_python.has_own_binary) &&
	    hl_python_stack_skip(stack, hook, &skip)) {
		merge->frames[0] = skip.value;
		merge->count = skip.value != 0;
		return true;
	}
	const struct hl_level *native = hl_capture_by_unwinding(stack, hook);
	if (native && style == WITH_EXTENSION)
		hl_stack_merge_extension(merge, native, hl_tls.python.hook);
	return native;
}

static struct hl_level *capture_python(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                       const char *frame)
{
	struct hl_python_stack *python = stack->python;
	struct hl_stack_merge merge = new_merge(stack);
	uint64_t changes = hl_python_stack_changes();

	if (python->changes != changes)
		forget_levels(python, 0);
	python->changes = changes;
	if (!merge_extension(&merge, stack, hook))
		return NULL;
	if (merge.room >= INNER_FRAMES) {
		struct hl_level *level = hl_python_stack_follow(python, frame);
		if (level && level->hash != python->levels->hash &&
		    level - python->levels + merge.count <= merge.room)
			return put_all(level, &merge);
	}
	uint32_t native_count = merge.count;
	hl_stack_merge_python(&merge, frame);
	/* The only Python frames may be ones that are not shown. */
	if (merge.count == native_count && !merge.marker && !merge.has_failed)
		return capture_and_merge(stack, hook, NULL);
	return levels_of(python, &merge);
}

/* For a thread that has no Python frames. */
static struct hl_level *capture_worker(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	struct hl_worker *worker = &stack->python->worker;
	struct hl_stack_merge merge = new_merge(stack);
	const struct hl_level *native = hl_capture_by_unwinding(stack, hook);

	if (!native)
		return NULL;
	if (!hl_worker_find_wait(worker, native))
		return capture_and_merge(stack, hook, NULL);
	if (style == WITH_EXTENSION)
		hl_stack_merge_extension(&merge, native, hl_tls.python.hook);
	else if (style == MIXED)
		hl_stack_merge_mixed(&merge, native, NULL);
	merge.marker = 0; /* it is the wait's stack that ends at the root */
	return hl_worker_merge_wait(worker, &merge) ? levels_of(stack->python, &merge)
	                                            : capture_and_merge(stack, hook, NULL);
}

static struct hl_level *capture(struct hl_stack *stack, const struct hl_hook_frame *hook, const char *frame)
{
	if (!frame && hl_waits_have_begun())
		return capture_worker(stack, hook);
	if (!frame || style == NATIVE_ONLY || HL_LOAD(hl_python_positions.is_stale))
		return capture_and_merge(stack, hook, NULL);
	return style == MIXED ? capture_and_merge(stack, hook, frame) : capture_python(stack, hook, frame);
}

/* What pymalloc takes for its own tables is no line's doing. */
static struct hl_level *capture_tables(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	if (style == NATIVE_ONLY || style == PYTHON_ONLY)
		return capture_and_merge(stack, hook, NULL);
	forget_levels(stack->python, 0);
	return put(stack->python->levels, HL_INTERPRETER_FRAME);
}

/* Python's JIT, from 3.13 on, does not keep a frame's position up to date. Its code has no unwind tables, so
 * it shows as the broken end of the last native stack. */
static void look_for_jit(const struct hl_stack *stack)
{
	const struct hl_level *outermost = stack->levels + 1;

	if (hl_python.version >= 0x030d0000 && stack->levels->frame == HL_FRAME_BROKEN &&
	    stack->top >= outermost && hl_role_of(outermost->frame) == HL_ROLE_GENERATED &&
	    (stack->top == outermost || hl_code_has_call(hl_python.code.whole, outermost[1].pc)))
		HL_STORE(hl_python.has_met_jit, true);
}

static HL_NOINLINE struct hl_level *capture_with_python(struct hl_stack *stack,
                                                        const struct hl_hook_frame *hook)
{
	const struct hl_python_call *call = &hl_tls.python;

	if (!hl_python_stack_of(stack))
		return NULL;
	if (!call->hook)
		return capture(stack, hook, hl_states_own_frame(stack, hook));
	struct hl_level *level;
	hook = call->hook;
	if (call->source == HL_BLOCK_POOLED) {
		level = capture(stack, hook, hl_states_running_frame());
		look_for_jit(stack);
	} else if (call->source == HL_BLOCK_MALLOCED) {
		level = capture(stack, hook, hl_states_own_frame(stack, hook));
	} else {
		level = capture_tables(stack, hook);
	}
	return level ? put(level,
	                   hl_domain_frame(call->source == HL_BLOCK_AWAITED ? HL_DOMAIN_RAW : call->domain))
	             : NULL;
}

struct hl_level *hl_capture(struct hl_stack *stack, const struct hl_hook_frame *hook)
{
	return hl_python_is_present() ? capture_with_python(stack, hook) : capture_natively(stack, hook);
}
