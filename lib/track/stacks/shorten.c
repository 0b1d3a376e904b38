#include "track/stacks/shorten.h"

#include "base/memory.h"
#include "python/functions.h"
#include "python/roles.h"
#include "track/stacks/templates.h"

#include <string.h>

enum frame_role { UNKNOWN, DOMAIN, RUNTIME, TEMPLATE, IMPORTER, OTHER };

struct frame_info {
	uint32_t last_seen; /* the number of the last stack that had it */
	uint16_t contexts, template_contexts;
	uint8_t kind;     /* enum frame_role */
	uint8_t priority; /* enum hl_blame_priority; the interpreter's own frame counts as native */
};

static struct shortener {
	struct hl_array info; /* by the frame's number */
	struct hl_map contexts;
	struct hl_array kept, levels;
	uint32_t stack_number;
} shortener;

/* The frames that are kept, innermost first. */
struct short_stack {
	uint32_t *frames, count;
	bool has_gap, has_repeats;
};

void hl_shorten_reset(void)
{
	shortener = (struct shortener){ .info.use = HL_MEMORY_WITHHELD, .contexts = HL_MAP(HL_MAP_WITHHELD) };
	hl_templates_reset();
}

uint64_t hl_shorten_context_count(void)
{
	return shortener.contexts.table->count;
}

static struct frame_info *info_of(uint32_t frame)
{
	return (struct frame_info *)shortener.info.items + frame;
}

static bool is_known(uint32_t frame)
{
	return (frame + 1) * sizeof(struct frame_info) <= shortener.info.size &&
	       info_of(frame)->kind != UNKNOWN;
}

static HL_COLD bool classify(uint32_t frame)
{
	struct frame_info info = { .kind = OTHER };

	if (!hl_array_fit(&shortener.info, (size_t)frame + 1, sizeof info))
		return false;
	if (!hl_lock(&hl_frames_lock))
		return false;
	struct hl_frame_entry entry = hl_frames_entry(frame);
	if (entry.kind == HL_FRAME_PYTHON && entry.module)
		info.priority = hl_python_priority(hl_functions_entry(entry.module).origin);
	else if (entry.kind == HL_FRAME_UNLISTED && entry.address)
		info.priority = hl_python_priority(entry.address - 1);
	else if (entry.kind == HL_FRAME_DOMAIN)
		info.kind = DOMAIN;
	else if (entry.module && hl_is_runtime_module(hl_frames_module(entry.module)->path))
		info.kind = RUNTIME;
	else if (entry.module && hl_templates_hold(entry))
		info.kind = TEMPLATE;
	if (entry.kind == HL_FRAME_PYTHON && entry.module &&
	    strcmp(hl_functions_string(hl_functions_entry(entry.module).name), HL_PYTHON_IMPORTER) == 0)
		info.kind = IMPORTER;
	hl_unlock(&hl_frames_lock);
	*info_of(frame) = info;
	return true;
}

static void add_gap(struct short_stack *short_stack)
{
	if (!short_stack->count || short_stack->frames[short_stack->count - 1] != HL_GAP_FRAME)
		short_stack->frames[short_stack->count++] = HL_GAP_FRAME;
	short_stack->has_gap = true;
}

/* Whether the context is known, or could be added as one of at most `most`. */
static bool has_context(uint64_t context, uint16_t *count, uint32_t most)
{
	if (hl_map_get(&shortener.contexts, context))
		return true;
	if (*count >= most || !hl_map_put(&shortener.contexts, context, 1))
		return false;
	++*count;
	return true;
}

/* Whether to go on to this frame's caller. *depth counts the frames that may be the program's own. */
static bool may_pass(struct frame_info *info, uint64_t context, uint32_t *depth,
                     const struct hl_shorten_limits *limits)
{
	uint32_t most = HL_MAX((uint32_t)limits->contexts >> HL_MIN(*depth / 2, 31), limits->fewest_contexts);

	if (info->kind == DOMAIN || info->kind == RUNTIME)
		return true;
	if (info->kind == TEMPLATE && !*depth)
		return has_context(context, &info->template_contexts, limits->template_contexts);
	*depth += info->kind != TEMPLATE;
	return *depth < limits->inner_frames && has_context(context, &info->contexts, most);
}

/* Applies the two rules from `level` outwards. Returns the innermost level that it did not reach. */
static const struct hl_level *keep_inner_end(struct short_stack *short_stack, const struct hl_level *level,
                                             enum hl_blame_priority highest,
                                             const struct hl_shorten_limits *limits)
{
	uint64_t context = hl_level_root(HL_GAP_FRAME).hash;
	uint32_t depth = 0, stack_number = ++shortener.stack_number;
	bool wants_importer = true;

	for (bool goes_on = true; goes_on && !hl_level_is_root(level); level--) {
		struct frame_info *info = level->frame ? info_of(level->frame) : NULL;
		if (!info)
			continue;
		wants_importer &= info->priority < HL_PRIORITY_STRING;
		if (info->kind == IMPORTER && info->priority < highest && wants_importer) {
			short_stack->frames[short_stack->count++] = level->frame;
			wants_importer = false;
		} else if (info->kind != DOMAIN && info->priority < highest) {
			add_gap(short_stack);
		} else if (info->last_seen == stack_number) {
			short_stack->has_repeats = true;
		} else {
			info->last_seen = stack_number;
			short_stack->frames[short_stack->count++] = level->frame;
			if (info->kind != DOMAIN)
				context = hl_stack_hash(context, level->frame);
			goes_on = may_pass(info, context, &depth, limits);
		}
	}
	return level;
}

/* `rest` is the innermost level outside the inner end. */
static void keep_outer_end(struct short_stack *short_stack, const struct hl_level *rest,
                           const struct hl_level *root, uint32_t most)
{
	if (rest - root > most) {
		add_gap(short_stack);
		rest = root + most;
	}
	for (; rest > root; rest--)
		if (rest->frame)
			short_stack->frames[short_stack->count++] = rest->frame;
}

static struct hl_level *levels_of(const struct short_stack *short_stack)
{
	struct hl_level *level = shortener.levels.items;

	*level = hl_level_root(0);
	for (uint32_t i = short_stack->count; i--; level++)
		level[1] = (struct hl_level){ .hash = hl_stack_hash(level->hash, short_stack->frames[i]),
			                      .frame = short_stack->frames[i] };
	return level;
}

struct hl_level *hl_shorten(struct hl_level *top, const struct hl_shorten_limits *limits)
{
	const struct hl_level *root = top;
	enum hl_blame_priority highest = HL_PRIORITY_NATIVE;

	for (; !hl_level_is_root(root); root--) {
		if (!is_known(root->frame) && !classify(root->frame))
			return NULL;
		highest = HL_MAX(highest, (enum hl_blame_priority)info_of(root->frame)->priority);
	}
	size_t most = (size_t)(top - root) + 2; /* with a gap and the root */
	if (!hl_array_fit(&shortener.kept, most, sizeof(uint32_t)) ||
	    !hl_array_fit(&shortener.levels, most, sizeof(struct hl_level)))
		return NULL;

	struct short_stack short_stack = { .frames = shortener.kept.items };
	const struct hl_level *rest = keep_inner_end(&short_stack, top, highest, limits);
	/* A Python stack keeps no outer frames, and the outer frames of a cut or broken stack are unknown. */
	keep_outer_end(&short_stack, rest, root, highest || root->frame ? 0 : limits->outer_frames);
	/* The gap that marks the repeats goes outermost. In their place, it would hide the blamed frame from
	 * the report. */
	if (short_stack.has_repeats && (!short_stack.has_gap || highest))
		add_gap(&short_stack);
	return short_stack.has_gap ? levels_of(&short_stack) : top;
}
