#include "track/shortcuts.h"

#include "base/memory.h"
#include "track/cells.h"
#include "track/stacks/cell_lookup.h"

static void leave(struct hl_thread *thread, const struct hl_trail *trail, uint64_t key, uint32_t cell)
{
	if (!thread->shortcuts)
		thread->shortcuts = hl_memory_map_for(sizeof(struct hl_shortcut[(1 << HL_SHORTCUT_BITS) + 1]),
		                                      HL_MEMORY_WITHHELD);
	if (!thread->shortcuts || !trail->values[0] || trail->count > 1 + HL_SHORTCUT_WORDS)
		return;
	struct hl_shortcut *shortcut = &thread->shortcuts[hl_shortcuts_index(key)];
	if (shortcut->key != key && shortcut[1].key == key)
		shortcut++;
	else if (shortcut->key != key && shortcut->key)
		shortcut[1] = *shortcut;
	for (int i = 0; i < HL_SHORTCUT_WORDS; i++) {
		int word = i + 1 < trail->count ? i + 1 : 0;
		shortcut->values[i] = trail->values[word];
		shortcut->offsets[i] = trail->offsets[word];
	}
	shortcut->key = key;
	shortcut->cell = cell;
}

uint32_t hl_shortcuts_make(struct hl_thread *thread, const struct hl_hook_frame *hook,
                           const struct hl_level *callers, uintptr_t place, enum hl_domain domain,
                           uint64_t key)
{
	struct hl_stack *stack = &thread->stack;
	const struct hl_trail *trail = hl_bounds_contain(&stack->bounds, hl_hook_sp(hook))
	                                       ? hl_python_stack_trail(stack, hook)
	                                       : NULL;
	uint64_t hash = trail ? hl_python_stack_hash(stack->script, callers, place, trail->frame, domain) : 0;
	uint32_t cell = hash ? (uint32_t)hl_map_table_get(thread->cells, thread->cells->mask,
	                                                  hl_cells_key(thread, hash))
	                     : 0;

	if (!cell)
		return hash ? hl_cell_lookup_cached(thread, hash) : 0;
	leave(thread, trail, key, cell);
	return cell;
}
