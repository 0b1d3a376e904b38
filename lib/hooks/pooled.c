#include "hooks/pooled.h"

#include "hooks/fast.h"
#include "hooks/python.h"
#include "hooks/sampled.h"

typedef void freer(void *context, void *block);

bool hl_has_pooled_paths;

static HL_NOINLINE void free_otherwise(void *context, void *block, freer *pythons_free, uint32_t *entry)
{
	if (!hl_sampled_try_pooled_free(block, entry))
		hl_event_pooled(block, NULL, 0, __builtin_dwarf_cfa());
	pythons_free(context, block);
}

static HL_NOINLINE void attend_before_free(void *context, void *block, freer *pythons_free,
                                           struct hl_thread *thread)
{
	pythons_free(context, hl_fast_attend(block, thread));
}

void hl_pooled_free(void *context, void *block, freer *pythons_free)
{
	uint32_t *place = hl_pooled_find(block);

	if (!place) {
		pythons_free(context, block);
		return;
	}
	struct hl_thread *thread =
		HL_LIKELY(hl_has_pooled_paths) ? hl_call_begin_short(__builtin_dwarf_cfa()) : NULL;
	uint32_t entry = *place, id = hl_pooled_cell_in(entry);
	if (HL_UNLIKELY(!thread || hl_cells_group(id)->owner != thread->owner ||
	                !hl_peak_try_update(thread))) {
		if (thread)
			hl_guard_restore((uintptr_t)thread);
		free_otherwise(context, block, pythons_free, place);
		return;
	}
	*place = 0;
	thread->pooled_blocks--;
	if (HL_UNLIKELY(!hl_blocks_release_own(thread, hl_cells_at(id), block, hl_pooled_size_in(entry)))) {
		attend_before_free(context, block, pythons_free, thread);
		return;
	}
	hl_guard_restore((uintptr_t)thread);
	pythons_free(context, block);
}

/* 0 where only the general path can tell. */
HL_INLINE uint32_t known_cell(struct hl_thread *thread, size_t requested, const struct hl_hook_frame *hook)
{
	const struct hl_python_call *call = &hl_tls.python;
	enum hl_domain domain = HL_DOMAIN_NONE;

	hl_python_note_malloc(requested);
	if (call->hook ? call->source != HL_BLOCK_MALLOCED : !hl_python.is_alone)
		return 0;
	if (call->hook) {
		hook = call->hook;
		domain = call->domain;
	}
	return hl_pooled_known_cell(thread, hook, hl_states_own_frame(&thread->stack, hook), domain);
}

static void *alloc_with_python(void *block, size_t requested, const struct hl_hook_frame *hook)
{
	struct hl_thread *thread = hl_pooled_begin(hook);

	if (HL_UNLIKELY(!thread))
		return hl_event_alloc(block, requested, hook);
	uint32_t id = known_cell(thread, requested, hook);
	struct hl_fast_places places;
	if (HL_UNLIKELY(!id || !hl_fast_find_places(thread, block, requested, &places) ||
	                !hl_peak_try_update(thread))) {
		hl_guard_restore((uintptr_t)thread);
		return hl_event_alloc(block, requested, hook);
	}
	return hl_fast_charge(block, requested, thread, places, id);
}

static void free_with_python(void *block)
{
	uintptr_t guard = hl_tls.guard;

	if (HL_LIKELY(!(guard & 1) && HL_LOAD(hl_current.mode) == HL_MODE_PROFILE))
		hl_fast_profile_free(block, (struct hl_thread *)guard);
	else
		hl_event_free(block);
}

void hl_pooled_install(void)
{
	hl_has_pooled_paths = HL_SETTING(FILTER_ENABLED) && HL_SETTING(C_MALLOC) &&
	                      !HL_SETTING(STACK_SAMPLING) && !HL_SETTING(TRACE_ENABLED) &&
	                      hl_python_stack_plan.follows_trails &&
	                      hl_python_stack_plan.depth >= HL_INNER_FRAMES;
	if (hl_has_pooled_paths && hl_allocator.is_glibc) {
		HL_STORE(hl_other_paths.alloc, alloc_with_python);
		HL_STORE(hl_other_paths.free, free_with_python);
	}
}
