#include "unwind/stack.h"

/* Besides the frames there is the root, and an empty level that ends the confirming. */
static size_t levels_size(uint32_t depth)
{
	return (depth + 2) * sizeof(struct hl_level);
}

static size_t walked_size(uint32_t depth)
{
	return depth * sizeof(struct hl_walked);
}

size_t hl_stack_memory_size(uint32_t depth)
{
	return levels_size(depth) + walked_size(depth) + depth * sizeof(struct hl_reading[HL_STEP_READINGS]);
}

void hl_stack_init(struct hl_stack *stack, void *memory, uint32_t depth)
{
	stack->depth = depth;
	stack->levels = memory;
	stack->walked = (struct hl_walked *)((char *)memory + levels_size(depth));
	stack->readings = (struct hl_reading *)((char *)stack->walked + walked_size(depth));
}

void hl_stack_adopt(struct hl_stack *stack)
{
	hl_bounds_init(&stack->bounds);
	stack->top = hl_stack_set_root(stack, 0);
	hl_stack_distrust(stack);
}
