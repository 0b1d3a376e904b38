#include "report/analyse/diff/relocate.h"

#include "report/analyse/blame/runtime.h"

#define AMBIGUOUS UINT32_MAX

struct hl_relocator {
	struct hl_stacks *stacks;
	struct hl_diff_keys *keys;
	uint32_t *counterparts, *shown_frames; /* by old frame */
	uint32_t *shown_nodes;                 /* by old node */
	struct hl_frame_ids old, new;
	HL_ARRAY(uint32_t) path;
};

struct hl_relocator *hl_relocator_new(struct hl_stacks *stacks, struct hl_diff_keys *keys)
{
	struct hl_relocator *relocator = hl_alloc(1, sizeof *relocator);

	*relocator = (struct hl_relocator){
		.stacks = stacks,
		.keys = keys,
		.counterparts = hl_alloc(stacks->frames.count + 1, sizeof(uint32_t)),
		.shown_frames = hl_alloc(stacks->frames.count + 1, sizeof(uint32_t)),
		.shown_nodes = hl_alloc(stacks->nodes.count + 1, sizeof(uint32_t)),
	};
	return relocator;
}

void hl_relocator_free(struct hl_relocator *relocator)
{
	free(relocator->counterparts);
	free(relocator->shown_frames);
	free(relocator->shown_nodes);
	free(relocator->old.items);
	free(relocator->new.items);
	free(relocator->path.items);
	free(relocator);
}

void hl_relocator_learn(struct hl_relocator *relocator, uint32_t old_node, uint32_t new_node)
{
	hl_diff_key_frames(relocator->keys, old_node, &relocator->old);
	hl_diff_key_frames(relocator->keys, new_node, &relocator->new);
	for (size_t i = 0; i < relocator->old.count; i++) {
		uint32_t *known = &relocator->counterparts[relocator->old.items[i]],
			 new = relocator->new.items[i];
		*known = *known && *known != new ? AMBIGUOUS : new;
	}
}

static uint32_t frame_to_show(struct hl_relocator *relocator, uint32_t id)
{
	struct hl_frame frame = *hl_stacks_frame(relocator->stacks, id);
	uint32_t counterpart = relocator->counterparts[id];

	/* Without a name, a counterpart is just some frame of the same binary. */
	if (counterpart && counterpart != AMBIGUOUS && frame.function &&
	    hl_stacks_frame(relocator->stacks, counterpart)->function)
		return counterpart;
	if (hl_diff_keys_share_build(relocator->keys, &frame) || hl_frame_is_runtime(&frame))
		return id;
	frame.old = frame.line || !frame.function;
	return hl_stacks_add_frame(relocator->stacks, &frame);
}

uint32_t hl_relocate_frame(struct hl_relocator *relocator, uint32_t frame)
{
	if (!relocator->shown_frames[frame])
		relocator->shown_frames[frame] = frame_to_show(relocator, frame);
	return relocator->shown_frames[frame];
}

uint32_t hl_relocate_stack(struct hl_relocator *relocator, uint32_t node)
{
	struct hl_stacks *stacks = relocator->stacks;

	for (; node && !relocator->shown_nodes[node]; node = hl_stacks_node(stacks, node)->parent)
		HL_PUSH(relocator->path, node);

	uint32_t shown = relocator->shown_nodes[node];
	while (relocator->path.count) {
		node = relocator->path.items[--relocator->path.count];
		shown = hl_stacks_add_node(stacks, shown,
		                           hl_relocate_frame(relocator, hl_stacks_node(stacks, node)->frame));
		relocator->shown_nodes[node] = shown;
	}
	return shown;
}
