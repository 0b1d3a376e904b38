#include "python/hooks/cell_cache.h"

#include "base/settings.h"
#include "track/blocks.h"
#include "unwind/capture.h"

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

static const void *context_of(const struct hl_thread *thread, const struct hl_worker *worker)
{
	return (const void *)((uintptr_t)thread->tag + worker->hash +
	                      hl_map_key((uintptr_t)worker->pool + 1));
}

uint32_t hl_cell_cache_find_for_worker(struct hl_thread *thread, const struct hl_hook_frame *hook)
{
	struct hl_stack *stack = &thread->stack;

	if (HL_UNLIKELY(!stack->python || !hl_waits_have_begun() ||
	                HL_SETTING(STACK_MODE) != HL_STACK_BACKTRACE || !hl_capture_unwinds_plainly()))
		return 0;
	struct hl_worker *worker = &stack->python->worker;
	hl_worker_update(worker);
	const struct hl_signature *known = hl_signatures_find(
		&stack->signatures, hl_stack_key(stack, hook, context_of(thread, worker)), hook);
	if (HL_LIKELY(known))
		return known->value;

	const struct hl_level *top = hl_capture(stack, hook);
	uint32_t cell = top ? hl_blocks_known_cell(thread, top->hash) : 0;
	/* The capture leaves the worker with the pool and the wait that it used. */
	if (cell)
		hl_stack_offer(stack, hook, context_of(thread, worker), cell);
	return cell || !top ? cell : hl_cell_lookup_cached(thread, top->hash);
}
