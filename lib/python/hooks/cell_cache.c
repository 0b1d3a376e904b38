#include "python/hooks/cell_cache.h"

#include "track/blocks.h"

uint32_t hl_cell_cache_search(struct hl_thread *thread, const struct hl_hook_frame *hook,
                              const struct hl_level *callers, uintptr_t position, enum hl_domain domain,
                              uint64_t key)
{
	struct hl_stack *stack = &thread->stack;
	const struct hl_signature *known = hl_signatures_find(&stack->signatures, key, hook);
	struct hl_signature skip;

	if (known)
		return known->value;
	HL_COUNT_FOR_TESTS("cell cache miss");
	if (!hl_python_stack_skip(stack, hook, &skip))
		return 0;
	uint64_t hash = hl_python_stack_hash(stack->python, callers, position, skip.value, domain);
	if (!hash)
		return 0;
	uint32_t cell = hl_blocks_known_cell(thread, hash);
	/* A shortened stack is not entered, so that its cell's growth stays in sight. */
	if (!cell)
		return hl_cell_lookup_cached(thread, hash);
	hl_signatures_enter(&stack->signatures, (struct hl_signature){ key, cell, skip.segments }, hook);
	return cell;
}
