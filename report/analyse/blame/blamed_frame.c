#include "report/analyse/blame/blamed_frame.h"

#include "report/analyse/blame/runtime.h"
#include "report/model/fold.h"

#include <sys/param.h>

/* What the fold knows of a frame. A stack has the highest priority of its frames, and all their flags. */
enum {
	STANDING = 0xf,        /* Python code that the user has claimed stands as the user's own */
	CLAIMED_NATIVE = 0x10, /* likewise, but only among Python code */
	GAP = 0x20,
	RUNTIME = 0x40,
};

struct hl_culprits {
	const struct hl_stacks *stacks;
	struct hl_fold fold;
	bool *has_whole_stack; /* by frame: some stack has all its callers. NULL until it is needed */
};

static uint32_t of_frame(void *context, const struct hl_frame *frame)
{
	uint32_t facts = frame->priority;

	(void)context;
	if (hl_frame_is_in_allocator(frame))
		return RUNTIME;
	if (hl_frame_is_runtime(frame))
		return facts | RUNTIME;
	if (frame->owner == HL_OWNER_USER && frame->priority != HL_PRIORITY_NATIVE)
		return HL_PRIORITY_OWN;
	/* A line of Python says more than an address. */
	if (frame->owner == HL_OWNER_USER && frame->function)
		return CLAIMED_NATIVE;
	return facts | (frame->marker == HL_MARKER_GAP ? GAP : 0);
}

static uint32_t of_stack(void *context, uint32_t of_caller, uint32_t of_innermost)
{
	(void)context;
	return MAX(of_caller & STANDING, of_innermost & STANDING) | ((of_caller | of_innermost) & ~STANDING);
}

struct hl_culprits *hl_culprits_new(const struct hl_stacks *stacks)
{
	struct hl_culprits *culprits = hl_alloc(1, sizeof *culprits);

	culprits->stacks = stacks;
	culprits->fold = hl_fold_new(stacks, (struct hl_fold_steps){ of_frame, of_stack }, NULL);
	return culprits;
}

void hl_culprits_free(struct hl_culprits *culprits)
{
	hl_fold_free(&culprits->fold);
	free(culprits->has_whole_stack);
	free(culprits);
}

static uint32_t parent_of(const struct hl_culprits *culprits, uint32_t node)
{
	return hl_stacks_node(culprits->stacks, node)->parent;
}

static uint32_t frame_facts(struct hl_culprits *culprits, uint32_t node)
{
	return hl_fold_frame(&culprits->fold, hl_stacks_node(culprits->stacks, node)->frame);
}

static enum hl_blame_priority highest_priority(struct hl_culprits *culprits, uint32_t stack)
{
	uint32_t facts = culprits->stacks->has_python ? hl_fold_stack(&culprits->fold, stack) : 0;

	return facts & CLAIMED_NATIVE && (facts & STANDING) > HL_PRIORITY_INTERPRETER ? HL_PRIORITY_OWN
	                                                                              : facts & STANDING;
}

static uint32_t skip_runtime(struct hl_culprits *culprits, uint32_t node)
{
	while (node && frame_facts(culprits, node) & RUNTIME)
		node = parent_of(culprits, node);
	return node;
}

static uint32_t skip_below(struct hl_culprits *culprits, uint32_t node, enum hl_blame_priority priority)
{
	while (node && (frame_facts(culprits, node) & STANDING) < priority &&
	       !(priority == HL_PRIORITY_OWN && frame_facts(culprits, node) & CLAIMED_NATIVE))
		node = parent_of(culprits, node);
	return node;
}

/* The innermost one from `node` outwards and before `end`, or 0. */
static uint32_t find_gap(struct hl_culprits *culprits, uint32_t node, uint32_t end)
{
	while (node != end && !(frame_facts(culprits, node) & GAP))
		node = parent_of(culprits, node);
	return node == end ? 0 : node;
}

static bool has_whole_stack(struct hl_culprits *culprits, uint32_t frame)
{
	const struct hl_stacks *stacks = culprits->stacks;

	if (!culprits->has_whole_stack) {
		culprits->has_whole_stack = hl_alloc(stacks->frames.count + 1, sizeof(bool));
		for (uint32_t node = 1; node <= stacks->nodes.count; node++)
			if (!(hl_fold_stack(&culprits->fold, node) & GAP))
				culprits->has_whole_stack[hl_stacks_node(stacks, node)->frame] = true;
	}
	return culprits->has_whole_stack[frame];
}

/* For a node with a gap among its callers. The other stacks through its frame are the evidence. */
static bool may_be_in_allocator(struct hl_culprits *culprits, uint32_t node)
{
	const struct hl_stacks *stacks = culprits->stacks;
	struct hl_frame frame = *hl_stacks_innermost(stacks, node);

	for (frame.owner = HL_OWNER_ALLOCATOR; frame.owner <= HL_OWNER_SKIPPED; frame.owner++)
		if (hl_set_find(&stacks->frames, &frame))
			return true;
	return stacks->judge.skips && !has_whole_stack(culprits, hl_stacks_node(stacks, node)->frame);
}

/* The gap that may hide the true culprit of the stack, or 0. */
static uint32_t doubtful_gap(struct hl_culprits *culprits, uint32_t stack, uint32_t culprit,
                             enum hl_blame_priority priority)
{
	if (!culprits->stacks->has_gaps || !(hl_fold_stack(&culprits->fold, stack) & GAP))
		return 0;

	/* Of Python code, the library keeps only what it takes for the highest priority. */
	uint32_t gap = 0;
	if (culprits->stacks->judge.claims && priority > HL_PRIORITY_INTERPRETER)
		gap = find_gap(culprits, stack, priority == HL_PRIORITY_OWN ? culprit : 0);
	if (!gap && hl_fold_stack(&culprits->fold, culprit) & GAP && may_be_in_allocator(culprits, culprit))
		gap = find_gap(culprits, culprit, 0);
	return gap;
}

uint32_t hl_culprit_of(struct hl_culprits *culprits, uint32_t stack)
{
	while (hl_frame_is_in_allocator(hl_stacks_innermost(culprits->stacks, stack)) &&
	       parent_of(culprits, stack))
		stack = parent_of(culprits, stack);

	enum hl_blame_priority priority = highest_priority(culprits, stack);
	uint32_t culprit = priority > HL_PRIORITY_INTERPRETER ? 0 : skip_runtime(culprits, stack);

	/* That is for Python code, and for what the runtime allocates for itself. */
	if (!culprit || hl_stacks_innermost(culprits->stacks, culprit)->marker)
		culprit = skip_below(culprits, stack, priority);

	uint32_t gap = doubtful_gap(culprits, stack, culprit, priority);
	return gap ? gap : culprit;
}

uint32_t hl_culprit_next_caller(struct hl_culprits *culprits, uint32_t culprit, uint32_t node)
{
	enum hl_blame_priority priority = highest_priority(culprits, culprit);
	uint32_t facts = frame_facts(culprits, culprit), caller = parent_of(culprits, node);

	if (priority > HL_PRIORITY_INTERPRETER)
		return skip_below(culprits, caller, priority);
	/* A stack that is blamed on the native runtime has nothing else to show. */
	return facts & RUNTIME && !(facts & STANDING) ? caller : skip_runtime(culprits, caller);
}
