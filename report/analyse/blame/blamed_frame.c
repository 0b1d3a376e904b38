#include "report/analyse/blame/blamed_frame.h"

#include "report/analyse/blame/runtime.h"
#include "report/symbols/demangle.h"
#include "report/util/memory.h"
#include "report/util/path.h"

#include <string.h>
#include <sys/param.h>

/* The bits that describe a frame. A stack has the highest priority of its frames, and all their flags. */
enum {
	PRIORITY_MASK = 0xf, /* enum hl_blame_priority; HL_PRIORITY_OWN for Python code in --own-code */
	OWN_NATIVE = 0x10, /* native code in --own-code; it has HL_PRIORITY_OWN in a stack with Python code */
	GAP = 0x20,
	RUNTIME = 0x40,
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
	/* A native frame without a name does not qualify: a line of Python says more than an address. */
	if (frame->owner == HL_OWNER_USER && frame->function)
		return OWN_NATIVE;
	return facts | (frame->marker == HL_MARKER_GAP ? GAP : 0);
}

static uint32_t of_stack(void *context, uint32_t of_caller, uint32_t of_innermost)
{
	(void)context;
	return MAX(of_caller & PRIORITY_MASK, of_innermost & PRIORITY_MASK) |
	       ((of_caller | of_innermost) & ~PRIORITY_MASK);
}

struct hl_frame_blamer hl_frame_blamer_new(const struct hl_stacks *stacks)
{
	return (struct hl_frame_blamer){ stacks,
		                         .memo = hl_stack_memo_new(stacks, of_frame, of_stack, NULL) };
}

void hl_frame_blamer_free(struct hl_frame_blamer *blamer)
{
	hl_stack_memo_free(&blamer->memo);
	free(blamer->has_whole_stack);
}

static uint32_t parent_of(const struct hl_frame_blamer *blamer, uint32_t node)
{
	return hl_stacks_node(blamer->stacks, node)->parent;
}

static uint32_t frame_facts(struct hl_frame_blamer *blamer, uint32_t node)
{
	return hl_memo_of_frame(&blamer->memo, hl_stacks_node(blamer->stacks, node)->frame);
}

static enum hl_blame_priority highest_priority(struct hl_frame_blamer *blamer, uint32_t stack)
{
	uint32_t facts = blamer->stacks->has_python ? hl_memo_of_stack(&blamer->memo, stack) : 0;

	return facts & OWN_NATIVE && (facts & PRIORITY_MASK) > HL_PRIORITY_INTERPRETER
	               ? HL_PRIORITY_OWN
	               : facts & PRIORITY_MASK;
}

static uint32_t skip_runtime(struct hl_frame_blamer *blamer, uint32_t node)
{
	while (node && frame_facts(blamer, node) & RUNTIME)
		node = parent_of(blamer, node);
	return node;
}

static uint32_t skip_below(struct hl_frame_blamer *blamer, uint32_t node, enum hl_blame_priority priority)
{
	while (node && (frame_facts(blamer, node) & PRIORITY_MASK) < priority &&
	       !(priority == HL_PRIORITY_OWN && frame_facts(blamer, node) & OWN_NATIVE))
		node = parent_of(blamer, node);
	return node;
}

/* The innermost gap from `node` outwards and before `end`, or 0. */
static uint32_t find_gap(struct hl_frame_blamer *blamer, uint32_t node, uint32_t end)
{
	while (node != end && !(frame_facts(blamer, node) & GAP))
		node = parent_of(blamer, node);
	return node == end ? 0 : node;
}

static bool has_whole_stack(struct hl_frame_blamer *blamer, uint32_t frame)
{
	const struct hl_stacks *stacks = blamer->stacks;

	if (!blamer->has_whole_stack) {
		blamer->has_whole_stack = hl_alloc(stacks->frames.count + 1, sizeof(bool));
		for (uint32_t node = 1; node <= stacks->nodes.count; node++)
			if (!(hl_memo_of_stack(&blamer->memo, node) & GAP))
				blamer->has_whole_stack[hl_stacks_node(stacks, node)->frame] = true;
	}
	return blamer->has_whole_stack[frame];
}

/* Whether the gap among a node's callers may hide an allocator, going by the other stacks with its frame. */
static bool may_be_in_allocator(struct hl_frame_blamer *blamer, uint32_t node)
{
	const struct hl_stacks *stacks = blamer->stacks;
	struct hl_frame frame = *hl_stacks_innermost(stacks, node);

	for (frame.owner = HL_OWNER_ALLOCATOR; frame.owner <= HL_OWNER_SKIPPED; frame.owner++)
		if (hl_set_find(&stacks->frames, &frame))
			return true;
	return stacks->owner_rules.has_skip_function &&
	       !has_whole_stack(blamer, hl_stacks_node(stacks, node)->frame);
}

/* The gap that may hide the frame that really is to blame, or 0. */
static uint32_t gap_to_blame(struct hl_frame_blamer *blamer, uint32_t stack, uint32_t blamed,
                             enum hl_blame_priority priority)
{
	if (!blamer->stacks->has_gaps || !(hl_memo_of_stack(&blamer->memo, stack) & GAP))
		return 0;

	/* The library keeps the Python frame of the highest priority, but it does not know --own-code. */
	uint32_t gap = 0;
	if (blamer->stacks->owner_rules.has_own_code && priority > HL_PRIORITY_INTERPRETER)
		gap = find_gap(blamer, stack, priority == HL_PRIORITY_OWN ? blamed : 0);
	if (!gap && hl_memo_of_stack(&blamer->memo, blamed) & GAP && may_be_in_allocator(blamer, blamed))
		gap = find_gap(blamer, blamed, 0);
	return gap;
}

uint32_t hl_blamed_frame_of(struct hl_frame_blamer *blamer, uint32_t stack)
{
	while (hl_frame_is_in_allocator(hl_stacks_innermost(blamer->stacks, stack)) &&
	       parent_of(blamer, stack))
		stack = parent_of(blamer, stack);

	enum hl_blame_priority priority = highest_priority(blamer, stack);
	uint32_t blamed = priority > HL_PRIORITY_INTERPRETER ? 0 : skip_runtime(blamer, stack);

	/* Go by priority in a stack with Python code, and in one with nothing but runtime code. */
	if (!blamed || hl_stacks_innermost(blamer->stacks, blamed)->marker)
		blamed = skip_below(blamer, stack, priority);

	uint32_t gap = gap_to_blame(blamer, stack, blamed, priority);
	return gap ? gap : blamed;
}

uint32_t hl_blamed_frame_next_caller(struct hl_frame_blamer *blamer, uint32_t blamed, uint32_t node)
{
	enum hl_blame_priority priority = highest_priority(blamer, blamed);
	uint32_t facts = frame_facts(blamer, blamed), caller = parent_of(blamer, node);

	if (priority > HL_PRIORITY_INTERPRETER)
		return skip_below(blamer, caller, priority);
	/* A stack that is blamed on the native runtime has nothing else to show. */
	return facts & RUNTIME && !(facts & PRIORITY_MASK) ? caller : skip_runtime(blamer, caller);
}

/* Cuts "load::{lambda#1}::operator()" down to "load". */
static void drop_inner_functions(char *name)
{
	static const char *const marks[] = { "::{lambda", "::$_",      "::{closure",
		                             "::{{",      ".<locals>", "._omp_fn." };

	for (size_t i = 0; i < HL_COUNT_OF(marks); i++) {
		char *mark = strstr(name, marks[i]);
		if (mark)
			*mark = '\0';
	}
}

static uint64_t add_function(uint64_t hash, const struct hl_frame *frame)
{
	char *name = frame->priority == HL_PRIORITY_NATIVE ? hl_short_name(frame->function)
	                                                   : hl_copy(frame->function);

	if (frame->line)
		drop_inner_functions(name);
	hash = hl_hash_string(hash, name);
	free(name);
	return hash;
}

struct hl_line_key hl_line_key_of(const struct hl_frame *frame)
{
	char *path = hl_path_drop_detours(hl_copy(frame->file     ? frame->file
	                                          : frame->module ? frame->module
	                                                          : ""));
	bool has_line = frame->file && frame->line;
	struct hl_line_key key = { .names = hl_hash_string(0, path),
		                   .position = has_line          ? frame->line
		                               : frame->function ? 0
		                                                 : frame->address,
		                   .old = frame->old,
		                   .marker = frame->marker };

	/* Several files may have a name without a folder: Python's "<string>", or any after info:hidden. */
	if (frame->function && !(has_line && strchr(path, '/')))
		key.names = add_function(key.names, frame);
	free(path);
	return key;
}
