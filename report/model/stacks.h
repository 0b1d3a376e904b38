/* stacks.h: the named call stacks of all processes in a report, as one tree. Equal stacks have equal ids,
 * so processes can be added up and compared, and memory follows the number of distinct stacks. */
#ifndef HL_MODEL_STACKS_H
#define HL_MODEL_STACKS_H

#include "common/format/python.h"
#include "report/model/groups.h"
#include "report/util/set.h"

/* A marker is no function. It is the root of a stack, and says why the stack goes no further. Only a gap can
 * be anywhere, and stands for frames that were left out. */
enum hl_marker {
	HL_MARKER_NONE,
	HL_MARKER_CUT,
	HL_MARKER_BROKEN,
	HL_MARKER_UNRECORDED,
	HL_MARKER_INHERITED,
	HL_MARKER_NO_PYTHON,
	HL_MARKER_GAP,
};

#define HL_GAP_LABEL "(frames left out)"

/* Whose code a frame is. Where the owner is unknown, analyse/blame/runtime.h guesses. */
enum hl_owner {
	HL_OWNER_UNKNOWN,
	HL_OWNER_USER,      /* by --own-code */
	HL_OWNER_ALLOCATOR, /* an allocator's function, such as an operator new, or whatever that calls */
	HL_OWNER_SKIPPED,   /* a function of --skip-function, or whatever that calls */
};

struct hl_frame {
	const char *function, *file, *module; /* interned in the tree's strings; NULL if unknown */
	uint64_t address;                     /* in the module; only where no line is known, else 0 */
	uint32_t line;                        /* 0 if unknown */
	uint8_t inlined;                      /* into the next frame outwards */
	uint8_t old;          /* in a difference: its line or address is that of the old build */
	uint8_t absolute : 1; /* its address is that in the process, as the module's own is not known */
	uint8_t generic : 1;  /* it stands for several instances of its function, so it shows no arguments */
	uint8_t owner : 6;    /* enum hl_owner */
	uint8_t marker : 4;   /* enum hl_marker */
	uint8_t priority : 4; /* enum hl_blame_priority. Only a native frame has a module */
};

/* A stack is its innermost node. A parent has a lower id than its children, and 0 is the empty stack. */
struct hl_node {
	uint32_t parent, frame;
	/* 0, or an id in hl_stacks.groups. A node with a group is a site's own, and no other node's parent.
	 * So sites with one stack stay apart, and all that only walks a stack can ignore groups. */
	uint32_t group;
};

/* Gives a new frame its owner. */
struct hl_owner_rules {
	enum hl_owner (*owner_of)(void *context, const struct hl_frame *frame); /* may be NULL */
	void *context;
	bool has_skip_function, has_own_code; /* whether these options were given */
};

struct hl_stacks {
	struct hl_strings strings;
	struct hl_set frames, nodes, groups;
	struct hl_owner_rules owner_rules;
	bool has_python, has_gaps;
	const char *estimate_name; /* of the frames of hl_stacks_add_estimate; NULL until there is one */
};

void hl_stacks_init(struct hl_stacks *stacks);
void hl_stacks_free(struct hl_stacks *stacks);

/* These return ids, and move the frames or nodes. A node inside an allocator gets a copy of its frame, with
 * the allocator as the owner. */
uint32_t hl_stacks_add_frame(struct hl_stacks *stacks, const struct hl_frame *frame);
uint32_t hl_stacks_add_node(struct hl_stacks *stacks, uint32_t parent, uint32_t frame);
/* The stack that is nothing but this marker. */
uint32_t hl_stacks_add_marker(struct hl_stacks *stacks, enum hl_marker marker);
/* The stack with one more frame, which marks its costs as estimated pages and is never blamed. */
uint32_t hl_stacks_add_estimate(struct hl_stacks *stacks, uint32_t node);

/* Interns the pool's name. */
uint32_t hl_stacks_add_group(struct hl_stacks *stacks, struct hl_group group);
/* The same stack in this group, or in none if that is 0. */
uint32_t hl_stacks_in_group(struct hl_stacks *stacks, uint32_t node, uint32_t group);

/* The stack without the functions of --skip-function and what they called, unless nothing else is left. */
uint32_t hl_stacks_without_skipped(const struct hl_stacks *stacks, uint32_t node);

/* A global operator new or new[] in any form, and not one of a class. */
bool hl_is_operator_new(const char *function);

static inline bool hl_frame_is_in_allocator(const struct hl_frame *frame)
{
	return frame->owner >= HL_OWNER_ALLOCATOR;
}

static inline const struct hl_frame *hl_stacks_frame(const struct hl_stacks *stacks, uint32_t id)
{
	return hl_set_at(&stacks->frames, id);
}

static inline const struct hl_node *hl_stacks_node(const struct hl_stacks *stacks, uint32_t id)
{
	return hl_set_at(&stacks->nodes, id);
}

static inline const struct hl_frame *hl_stacks_innermost(const struct hl_stacks *stacks, uint32_t node)
{
	return hl_stacks_frame(stacks, hl_stacks_node(stacks, node)->frame);
}

/* NULL for id 0. */
static inline const struct hl_group *hl_stacks_group(const struct hl_stacks *stacks, uint32_t id)
{
	return id ? hl_set_at(&stacks->groups, id) : NULL;
}

/* An enum hl_mapping_group, or 0 if the site with this node has none. */
static inline uint64_t hl_stacks_mapping_group(const struct hl_stacks *stacks, uint32_t node)
{
	const struct hl_group *group =
		node ? hl_stacks_group(stacks, hl_stacks_node(stacks, node)->group) : NULL;

	return group ? group->mapping : 0;
}

static inline bool hl_stacks_is_estimate(const struct hl_stacks *stacks, uint32_t node)
{
	return stacks->estimate_name && node &&
	       hl_stacks_innermost(stacks, node)->function == stacks->estimate_name;
}

/* Whether the site with this node has what came with fork. Each group has one. */
static inline bool hl_stacks_is_inherited(const struct hl_stacks *stacks, uint32_t node)
{
	return node && hl_stacks_innermost(stacks, node)->marker == HL_MARKER_INHERITED;
}

#endif
