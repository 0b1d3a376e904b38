#include "unwind/stack.h"

#include "unwind/calls.h"
#include "unwind/signatures.h"

void (*hl_stack_on_deeper)(struct hl_stack *stack, const struct hl_level *top);

/* Besides the frames there is the root, and an empty level that ends the confirming. */
static size_t levels_size(uint32_t depth)
{
	return (depth + 2) * sizeof(struct hl_level);
}

/* A walk also notes where it stops. There is room for a list of return addresses too. */
static size_t walked_size(uint32_t depth)
{
	return (depth + 1) * sizeof(struct hl_walked) + HL_MAX_OWN_FRAMES * sizeof(void *);
}

size_t hl_stack_memory_size(uint32_t depth)
{
	return levels_size(depth) + walked_size(depth) +
	       depth * sizeof(struct hl_stack_reader[HL_STEP_READINGS]);
}

void hl_stack_init(struct hl_stack *stack, void *memory, uint32_t depth)
{
	/* A thread that allocates little is better off without a table of routes. */
	enum { CAPTURES_WITHOUT_ROUTES = 4096 };
	static struct hl_route no_routes[2];

	stack->routes = (struct hl_routes){ .entries = no_routes, .countdown = CAPTURES_WITHOUT_ROUTES };
	stack->depth = depth;
	stack->levels = memory;
	stack->walked = (struct hl_walked *)((char *)memory + levels_size(depth));
	stack->readings = (struct hl_stack_reader *)((char *)stack->walked + walked_size(depth));
}

void hl_stack_adopt(struct hl_stack *stack)
{
	hl_bounds_init(&stack->bounds);
	stack->top = hl_stack_set_root(stack, 0);
	hl_stack_distrust(stack);
	hl_routes_forget(&stack->routes);
	hl_calls_adopt(stack);
}

void hl_stack_measure_anew(struct hl_stack *stack)
{
	HL_STORE(stack->bounds.low, stack->bounds.high);
	hl_stack_distrust(stack);
	hl_routes_forget(&stack->routes);
	if (stack->calls)
		stack->calls->low = stack->bounds.high;
}

struct hl_level *hl_stack_put(struct hl_stack *stack, struct hl_level *caller, uintptr_t key, uintptr_t sp)
{
	struct hl_level *level = caller + 1;
	uint32_t frame = hl_rules_get(key).frame;
	uint64_t hash = hl_stack_hash(caller->hash, frame);

	if (!frame)
		return NULL;
	uint32_t node = level->hash == hash ? level->node : 0;
	*level = (struct hl_level){ .sp = sp, .pc = key, .hash = hash, .frame = frame, .node = node };
	return stack->top = level;
}
