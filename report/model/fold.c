#include "report/model/fold.h"

struct hl_fold hl_fold_new(const struct hl_stacks *stacks, struct hl_fold_steps steps, void *context)
{
	struct hl_fold fold = {
		.stacks = stacks,
		.steps = steps,
		.context = context,
		.frames = hl_alloc(stacks->frames.count + 1, sizeof *fold.frames),
		.nodes = hl_alloc(stacks->nodes.count + 1, sizeof *fold.nodes),
	};

	fold.nodes[0] = 1;
	return fold;
}

void hl_fold_free(struct hl_fold *fold)
{
	free(fold->frames);
	free(fold->nodes);
	free(fold->path.items);
}

uint32_t hl_fold_frame(struct hl_fold *fold, uint32_t frame)
{
	if (!fold->frames[frame])
		fold->frames[frame] =
			fold->steps.of_frame(fold->context, hl_stacks_frame(fold->stacks, frame)) + 1;
	return fold->frames[frame] - 1;
}

uint32_t hl_fold_stack(struct hl_fold *fold, uint32_t node)
{
	for (; !fold->nodes[node]; node = hl_stacks_node(fold->stacks, node)->parent)
		HL_PUSH(fold->path, node);

	uint32_t value = fold->nodes[node] - 1;
	while (fold->path.count) {
		node = fold->path.items[--fold->path.count];
		value = fold->steps.of_stack(fold->context, value,
		                             hl_fold_frame(fold, hl_stacks_node(fold->stacks, node)->frame));
		fold->nodes[node] = value + 1;
	}
	return value;
}
