#include "builtin/record.h"

#include "python/call.h"
#include "python/hooks/cell_cache.h"
#include "python/states.h"

uint32_t hl_builtin_native_cell(struct hl_thread *thread, size_t requested, const struct hl_hook_frame *hook)
{
	return hl_blocks_walk_to_cell(thread, requested, hook, false);
}

uint32_t hl_builtin_python_cell(struct hl_thread *thread, const struct hl_hook_frame *hook)
{
	if (hl_tls.python.hook || hl_tls.is_switched || !hl_python.has_own_binary ||
	    HL_ACQUIRE(hl_python.state) != HL_PYTHON_RUNNING)
		return 0;
	const char *frame = hl_states_own_frame(&thread->stack, hook);
	return frame ? hl_cell_cache_find(thread, hook, frame, HL_DOMAIN_NONE)
	             : hl_cell_cache_find_for_worker(thread, hook);
}

void hl_builtin_record_alloc(const struct hl_hooked_allocator *allocator, void *block, size_t size,
                             size_t requested, const struct hl_hook_frame *hook)
{
	unsigned code = hl_sized_code_of(size);

	/* The program's malloc, and so Python's, may be this allocator. */
	hl_python_hook_if_idle(hook);
	hl_python_note_malloc(requested);
	if (code && (hl_builtin_try_alloc(HL_BUILTIN_PROFILE, block, code, requested, hook) ||
	             hl_builtin_try_alloc(HL_BUILTIN_SAMPLED, block, code, requested, hook) ||
	             (hl_python_is_present() &&
	              hl_builtin_try_alloc(HL_BUILTIN_PYTHON, block, code, requested, hook))))
		return;
	hl_sized_alloc(&allocator->sized, block, size, requested, hook);
}

void hl_builtin_record_free(const struct hl_hooked_allocator *allocator, void *block)
{
	if (allocator->sized.is_malloc)
		hl_event_forget(block);
	else if (!hl_builtin_try_free(HL_BUILTIN_PROFILE, block) &&
	         !hl_builtin_try_free(HL_BUILTIN_SAMPLED, block))
		hl_sized_free(&allocator->sized, block);
}
