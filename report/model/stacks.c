#include "report/model/stacks.h"

#include <string.h>

_Static_assert(sizeof(struct hl_frame) == 3 * sizeof(char *) + 16, "a key of a set has no padding");

void hl_stacks_init(struct hl_stacks *stacks)
{
	*stacks = (struct hl_stacks){
		.frames = HL_SET(struct hl_frame, struct hl_frame),
		.nodes = HL_SET(struct hl_node, struct hl_node),
		.groups = HL_SET(struct hl_group, struct hl_group),
	};
}

void hl_stacks_free(struct hl_stacks *stacks)
{
	hl_strings_free(&stacks->strings);
	hl_set_clear(&stacks->frames);
	hl_set_clear(&stacks->nodes);
	hl_set_clear(&stacks->groups);
}

uint32_t hl_stacks_add_frame(struct hl_stacks *stacks, const struct hl_frame *frame)
{
	struct hl_frame owned = *frame;

	if (!frame->owner && stacks->owner_rules.owner_of)
		owned.owner = stacks->owner_rules.owner_of(stacks->owner_rules.context, frame);
	stacks->has_python |= frame->priority != HL_PRIORITY_NATIVE;
	stacks->has_gaps |= frame->marker == HL_MARKER_GAP;
	return hl_set_add(&stacks->frames, &owned);
}

uint32_t hl_stacks_add_node(struct hl_stacks *stacks, uint32_t parent, uint32_t frame)
{
	const struct hl_frame *caller = parent ? hl_stacks_innermost(stacks, parent) : NULL;

	if (caller && hl_frame_is_in_allocator(caller) &&
	    hl_stacks_frame(stacks, frame)->owner < caller->owner) {
		struct hl_frame inside = *hl_stacks_frame(stacks, frame);
		inside.owner = caller->owner;
		frame = hl_set_add(&stacks->frames, &inside);
	}
	return hl_set_add(&stacks->nodes, &(struct hl_node){ .parent = parent, .frame = frame });
}

uint32_t hl_stacks_add_marker(struct hl_stacks *stacks, enum hl_marker marker)
{
	return hl_stacks_add_node(stacks, 0,
	                          hl_stacks_add_frame(stacks, &(struct hl_frame){ .marker = marker }));
}

uint32_t hl_stacks_add_estimate(struct hl_stacks *stacks, uint32_t node)
{
	stacks->estimate_name = hl_intern(&stacks->strings, "(estimated pages)");
	struct hl_frame frame = { stacks->estimate_name, .owner = HL_OWNER_ALLOCATOR };

	return hl_stacks_add_node(stacks, node, hl_stacks_add_frame(stacks, &frame));
}

uint32_t hl_stacks_add_group(struct hl_stacks *stacks, struct hl_group group)
{
	group.pool = group.pool ? hl_intern(&stacks->strings, group.pool) : NULL;
	return hl_set_add(&stacks->groups, &group);
}

uint32_t hl_stacks_in_group(struct hl_stacks *stacks, uint32_t node, uint32_t group)
{
	struct hl_node grouped = *hl_stacks_node(stacks, node);

	if (grouped.group == group)
		return node;
	grouped.group = group;
	return hl_set_add(&stacks->nodes, &grouped);
}

uint32_t hl_stacks_without_skipped(const struct hl_stacks *stacks, uint32_t node)
{
	uint32_t caller = node;

	while (caller && hl_stacks_innermost(stacks, caller)->owner == HL_OWNER_SKIPPED)
		caller = hl_stacks_node(stacks, caller)->parent;
	return caller ? caller : node;
}

bool hl_is_operator_new(const char *function)
{
	if (hl_starts_with(function, "void* ")) /* a template has its return type */
		function += strlen("void* ");
	return hl_starts_with(function, "operator new") && !strstr(function, ")::") &&
	       strchr("([< ", function[strlen("operator new")]);
}
