/* cell_cache.h: from a Python stack straight to its cell. An entry is a stack signature whose key covers the
 * Python frames, the tag and the domain, and whose words are those of the native skip. A hit saves looking up
 * the line, the extension function and the cell. Threads: as in track/blocks.h. */
#ifndef HL_PYTHON_HOOKS_CELL_CACHE_H
#define HL_PYTHON_HOOKS_CELL_CACHE_H

#include "python/stack.h"
#include "track/thread.h"

/* The whole search for `key`. After a miss, it looks the cell up and enters it. */
uint32_t hl_cell_cache_search(struct hl_thread *thread, const struct hl_hook_frame *hook,
                              const struct hl_level *callers, uintptr_t position, enum hl_domain domain,
                              uint64_t key);

/* The cell for a call from a thread that has no Python frames, and not through Python's allocators. 0 where
 * only the general path can tell. An entry is the signature of the whole native stack, whose key covers the
 * worker's pool and the Python stack of its wait. */
uint32_t hl_cell_cache_find_for_worker(struct hl_thread *thread, const struct hl_hook_frame *hook);

/* `form` is the layout's, as a constant. */
HL_INLINE uint32_t hl_cell_cache_find_as(struct hl_thread *thread, const struct hl_hook_frame *hook,
                                         const char *frame, enum hl_domain domain, enum hl_position_form form)
{
	struct hl_stack *stack = &thread->stack;
	const struct hl_level *callers = hl_python_stack_callers(stack->python, frame, form);

	if (HL_UNLIKELY(!callers))
		return 0;
	uintptr_t position = hl_python_position_of(frame, form);
	/* The key covers the bounds, so a hit shows that the hook is within them. Within one stack, `low`
	 * moves by less than 2^32, so the bits above that can count the changes. */
	uint64_t key = hl_signature_key(hook, NULL, stack->bounds.low ^ stack->python->changes << 32) +
	               (callers->hash ^ position) * 0xbf58476d1ce4e5b9U +
	               ((uintptr_t)thread->tag + domain) * 0x94d049bb133111ebU;
	/* The usual signature has one segment. Its first word is the return address, which the key covers. */
	const struct hl_signature *known = hl_signatures_entry(&stack->signatures, key);
	uintptr_t word;
	if (HL_LIKELY(known->key == key) || (++known)->key == key) {
		const struct hl_signature_segment *segment = hl_signature_segments(&stack->signatures, known);
		if (HL_LIKELY(hl_segment_holds(segment, 1, hook, &word) && segment->is_last)) {
			if (!known->value)
				__builtin_unreachable();
			return known->value;
		}
	}
	return hl_cell_cache_search(thread, hook, callers, position, domain, key);
}

/* The cell for a call from `frame`, the thread's innermost Python frame, which may be NULL. 0 where only the
 * general path can tell, as for a stack that is new to the thread. */
HL_INLINE uint32_t hl_cell_cache_find(struct hl_thread *thread, const struct hl_hook_frame *hook,
                                      const char *frame, enum hl_domain domain)
{
	if (HL_LIKELY(hl_python.layout.frame.form == HL_POSITION_POINTER))
		return hl_cell_cache_find_as(thread, hook, frame, domain, HL_POSITION_POINTER);
	return hl_python.layout.frame.form == HL_POSITION_INDEX
	               ? hl_cell_cache_find_as(thread, hook, frame, domain, HL_POSITION_INDEX)
	               : hl_cell_cache_find_as(thread, hook, frame, domain, HL_POSITION_IN_COPY);
}

#endif
