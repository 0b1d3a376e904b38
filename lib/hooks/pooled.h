/* pooled.h: the short paths of a process that has Python: for the blocks of its pools, and for malloc and
 * free. Each leaves to events.h whatever is not usual. The callers for pooled blocks hold the GIL. */
#ifndef HL_HOOKS_POOLED_H
#define HL_HOOKS_POOLED_H

#include "hooks/call.h"
#include "hooks/events.h"
#include "python/states.h"
#include "track/blocks.h"
#include "track/pooled.h"
#include "track/shortcuts.h"

extern HL_HIDDEN bool hl_has_pooled_paths;

/* Takes the short paths from now on, unless a setting rules them out. */
void hl_pooled_install(void);

/* Ends by passing the block on to Python's own function. */
void hl_pooled_free(void *context, void *block, void (*pythons_free)(void *context, void *block));

HL_INLINE struct hl_thread *hl_pooled_begin(const void *frame)
{
	return HL_LIKELY(hl_has_pooled_paths && !hl_tls.is_switched) ? hl_call_begin_short(frame) : NULL;
}

/* 0 unless the thread has had this stack before, and that is quick to tell. */
HL_INLINE uint32_t hl_pooled_known_cell(struct hl_thread *thread, const struct hl_hook_frame *hook,
                                        const char *frame, enum hl_domain domain)
{
	return HL_UNLIKELY(hl_python.layout.frame.is_object)
	               ? hl_shortcuts_cell(thread, hook, frame, domain, true)
	               : hl_shortcuts_cell(thread, hook, frame, domain, false);
}

/* False if it has done nothing. */
HL_INLINE bool hl_pooled_try_alloc(void *block, size_t requested, const struct hl_hook_frame *hook,
                                   enum hl_domain domain)
{
	const char *frame = hl_states_running_frame();
	struct hl_thread *thread = hl_pooled_begin(hook);

	if (HL_UNLIKELY(!thread))
		return false;
	if (requested > HL_POOLED_LARGEST)
		__builtin_unreachable();
	uint32_t id = hl_pooled_known_cell(thread, hook, frame, domain);
	size_t size = hl_pooled_size(requested);
	uint32_t *entry = hl_shadow_find(hl_pooled_key(block, size));
	if (HL_UNLIKELY(!entry))
		entry = hl_shadow_add(hl_pooled_key(block, size));
	uint64_t *size_count = hl_sizes_find(thread, requested);
	if (HL_UNLIKELY(!id || !entry || *entry || !size_count || !hl_peak_try_update(thread))) {
		hl_guard_restore((uintptr_t)thread);
		return false;
	}
	++*size_count;
	thread->last_block = block;
	thread->pooled_blocks++;
	*entry = hl_pooled_entry(id, size);
	if (HL_UNLIKELY(!hl_blocks_charge_cell(thread, hl_cells_at(id), size, requested)))
		hl_blocks_attend(thread);
	hl_guard_restore((uintptr_t)thread);
	return true;
}

#endif
