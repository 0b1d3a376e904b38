#include "track/stacks/shorten.h"

#include "base/memory.h"
#include "python/functions.h"
#include "python/roles.h"
#include "track/stacks/templates.h"

#include <string.h>

enum kind { UNKNOWN, DOMAIN, RUNTIME, TEMPLATE, IMPORTER, OTHER };

struct frame_notes {
	uint32_t last_seen; /* the number of the last stack that had it */
	uint16_t contexts, template_contexts;
	uint8_t kind;     /* enum kind */
	uint8_t standing; /* enum hl_blame_priority; the interpreter's own frame counts as native */
};

static struct shortener {
	struct hl_array notes; /* by the frame's number */
	struct hl_map contexts;
	struct hl_array kept, levels;
	uint32_t stack_number;
} shortener;

/* The frames that are kept, innermost first. */
struct draft {
	uint32_t *frames, count;
	bool has_gap, has_repeats;
};

void hl_shorten_reset(void)
{
	shortener =
		(struct shortener){ .notes.use = HL_MEMORY_WITHHELD, .contexts = HL_MAP(HL_MAP_WITHHELD) };
	hl_templates_reset();
}

uint64_t hl_shorten_context_count(void)
{
	return shortener.contexts.table->count;
}

static struct frame_notes *notes_of(uint32_t frame)
{
	return (struct frame_notes *)shortener.notes.items + frame;
}

static bool is_known(uint32_t frame)
{
	return (frame + 1) * sizeof(struct frame_notes) <= shortener.notes.size &&
	       notes_of(frame)->kind != UNKNOWN;
}

static HL_COLD bool learn(uint32_t frame)
{
	struct frame_notes notes = { .kind = OTHER };

	if (!hl_array_fit(&shortener.notes, (size_t)frame + 1, sizeof notes))
		return false;
	if (!hl_lock(&hl_frames_lock))
		return false;
	struct hl_frame_entry entry = hl_frames_entry(frame);
	if (entry.kind == HL_FRAME_PYTHON && entry.module)
		notes.standing = hl_python_priority(hl_functions_entry(entry.module).origin);
	else if (entry.kind == HL_FRAME_UNLISTED && entry.address)
		notes.standing = hl_python_priority(entry.address - 1);
	else if (entry.kind == HL_FRAME_DOMAIN)
		notes.kind = DOMAIN;
	else if (entry.module && hl_is_runtime_module(hl_frames_module(entry.module)->path))
		notes.kind = RUNTIME;
	else if (entry.module && hl_templates_hold(entry))
		notes.kind = TEMPLATE;
	if (entry.kind == HL_FRAME_PYTHON && entry.module &&
	    strcmp(hl_functions_string(hl_functions_entry(entry.module).name), HL_PYTHON_IMPORTER) == 0)
		notes.kind = IMPORTER;
	hl_unlock(&hl_frames_lock);
	*notes_of(frame) = notes;
	return true;
}

static void add_gap(struct draft *draft)
{
	if (!draft->count || draft->frames[draft->count - 1] != HL_GAP_FRAME)
		draft->frames[draft->count++] = HL_GAP_FRAME;
	draft->has_gap = true;
}

static bool has_context(uint64_t context, uint16_t *count, uint32_t most)
{
	if (hl_map_get(&shortener.contexts, context))
		return true;
	if (*count >= most || !hl_map_put(&shortener.contexts, context, 1))
		return false;
	++*count;
	return true;
}

/* Whether the caller of this frame is kept too. *depth counts the frames that may be the program's own. */
static bool may_pass(struct frame_notes *notes, uint64_t context, uint32_t *depth,
                     const struct hl_detail *detail)
{
	uint32_t most = HL_MAX((uint32_t)detail->contexts >> HL_MIN(*depth / 2, 31), detail->fewest_contexts);

	if (notes->kind == DOMAIN || notes->kind == RUNTIME)
		return true;
	if (notes->kind == TEMPLATE && !*depth)
		return has_context(context, &notes->template_contexts, detail->template_contexts);
	*depth += notes->kind != TEMPLATE;
	return *depth < detail->inner_frames && has_context(context, &notes->contexts, most);
}

/* Returns the innermost level that it did not reach. */
static const struct hl_level *keep_inner_end(struct draft *draft, const struct hl_level *level,
                                             enum hl_blame_priority highest, const struct hl_detail *detail)
{
	uint64_t context = hl_level_root(HL_GAP_FRAME).hash;
	uint32_t depth = 0, stack_number = ++shortener.stack_number;
	bool wants_importer = true;

	for (bool goes_on = true; goes_on && !hl_level_is_root(level); level--) {
		struct frame_notes *notes = level->frame ? notes_of(level->frame) : NULL;
		if (!notes)
			continue;
		wants_importer &= notes->standing < HL_PRIORITY_STRING;
		if (notes->kind == IMPORTER && notes->standing < highest && wants_importer) {
			draft->frames[draft->count++] = level->frame;
			wants_importer = false;
		} else if (notes->kind != DOMAIN && notes->standing < highest) {
			add_gap(draft);
		} else if (notes->last_seen == stack_number) {
			draft->has_repeats = true;
		} else {
			notes->last_seen = stack_number;
			draft->frames[draft->count++] = level->frame;
			if (notes->kind != DOMAIN)
				context = hl_stack_hash(context, level->frame);
			goes_on = may_pass(notes, context, &depth, detail);
		}
	}
	return level;
}

/* `rest` is the innermost level outside the inner end. */
static void keep_outer_end(struct draft *draft, const struct hl_level *rest, const struct hl_level *root,
                           uint32_t most)
{
	if (rest - root > most) {
		add_gap(draft);
		rest = root + most;
	}
	for (; rest > root; rest--)
		if (rest->frame)
			draft->frames[draft->count++] = rest->frame;
}

static struct hl_level *levels_of(const struct draft *draft)
{
	struct hl_level *level = shortener.levels.items;

	*level = hl_level_root(0);
	for (uint32_t i = draft->count; i--; level++)
		level[1] = (struct hl_level){ .hash = hl_stack_hash(level->hash, draft->frames[i]),
			                      .frame = draft->frames[i] };
	return level;
}

struct hl_level *hl_shorten(struct hl_level *top, const struct hl_detail *detail)
{
	const struct hl_level *root = top;
	enum hl_blame_priority highest = HL_PRIORITY_NATIVE;

	for (; !hl_level_is_root(root); root--) {
		if (!is_known(root->frame) && !learn(root->frame))
			return NULL;
		highest = HL_MAX(highest, (enum hl_blame_priority)notes_of(root->frame)->standing);
	}
	size_t most = (size_t)(top - root) + 2; /* with a gap and the root */
	if (!hl_array_fit(&shortener.kept, most, sizeof(uint32_t)) ||
	    !hl_array_fit(&shortener.levels, most, sizeof(struct hl_level)))
		return NULL;

	struct draft draft = { .frames = shortener.kept.items };
	const struct hl_level *rest = keep_inner_end(&draft, top, highest, detail);
	/* A stack that is cut or broken has no outer end to speak of. */
	keep_outer_end(&draft, rest, root, highest || root->frame ? 0 : detail->outer_frames);
	/* A gap in the place of the repeats would hide the blamed frame from the report. */
	if (draft.has_repeats && (!draft.has_gap || highest))
		add_gap(&draft);
	return draft.has_gap ? levels_of(&draft) : top;
}
