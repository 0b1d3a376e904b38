#include "report/model/stack_memo.h"

struct hl_stack_memo hl_stack_memo_new(const struct hl_stacks *stacks, hl_frame_value *of_frame,
                                       hl_stack_value *of_stack, void *context)
{
	struct hl_stack_memo memo = {
		.stacks = stacks,
		.of_frame = of_frame,
		.of_stack = of_stack,
		.context = context,
		.frames = hl_alloc(stacks->frames.count + 1, sizeof *memo.frames),
		.nodes = hl_alloc(stacks->nodes.count + 1, sizeof *memo.nodes),
	};

	memo.nodes[0] = 1;
	return memo;
}

void hl_stack_memo_free(struct hl_stack_memo *memo)
{
	free(memo->frames);
	free(memo->nodes);
	free(memo->path.items);
}

uint32_t hl_memo_of_frame(struct hl_stack_memo *memo, uint32_t frame)
{
	if (!memo->frames[frame])
		memo->frames[frame] = memo->of_frame(memo->context, hl_stacks_frame(memo->stacks, frame)) + 1;
	return memo->frames[frame] - 1;
}

uint32_t hl_memo_of_stack(struct hl_stack_memo *memo, uint32_t node)
{
	for (; !memo->nodes[node]; node = hl_stacks_node(memo->stacks, node)->parent)
		HL_PUSH(memo->path, node);

	uint32_t value = memo->nodes[node] - 1;
	while (memo->path.count) {
		node = memo->path.items[--memo->path.count];
		uint32_t of_frame = hl_memo_of_frame(memo, hl_stacks_node(memo->stacks, node)->frame);
		value = memo->of_stack ? memo->of_stack(memo->context, value, of_frame) : value | of_frame;
		memo->nodes[node] = value + 1;
	}
	return value;
}
