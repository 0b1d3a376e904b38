/* shortcuts.h: a thread's recent ways from a Python program's stack to its cell. One stands in for the trail,
 * the number of the innermost line, the hash, and the search among the cells. Threads: as in blocks.h. */
#ifndef HL_TRACK_SHORTCUTS_H
#define HL_TRACK_SHORTCUTS_H

#include "python/stack.h"
#include "track/thread.h"
#include "unwind/signatures.h"

enum { HL_SHORTCUT_BITS = 9, HL_SHORTCUT_WORDS = 5 };

struct hl_shortcut {
	uint64_t key;
	uintptr_t values[HL_SHORTCUT_WORDS]; /* the trail's, after the hook's return address */
	uint16_t offsets[HL_SHORTCUT_WORDS];
	uint32_t cell;
} HL_CACHE_LINE;

/* Takes the long way, and leaves a shortcut if there is room for the trail. */
uint32_t hl_shortcuts_make(struct hl_thread *thread, const struct hl_hook_frame *hook,
                           const struct hl_level *callers, uintptr_t place, enum hl_domain domain,
                           uint64_t key);

/* With the stack's lowest address in it, the hook is known to be within the bounds. Each part has a factor of
 * its own, so that no product waits for another. */
HL_INLINE uint64_t hl_shortcuts_key(const struct hl_thread *thread, const struct hl_hook_frame *hook,
                                    uint64_t callers, uintptr_t place, enum hl_domain domain)
{
	uint64_t state = thread->stack.bounds.low ^ thread->stack.script->changes << 47;

	return hl_routes_key(hook, NULL, state) + (callers ^ place) * 0xbf58476d1ce4e5b9U +
	       ((uintptr_t)thread->tag + domain) * 0x94d049bb133111ebU;
}

/* A key has this place or the next. */
HL_INLINE size_t hl_shortcuts_index(uint64_t key)
{
	return key >> (64 - HL_SHORTCUT_BITS);
}

HL_INLINE bool hl_shortcut_holds(const struct hl_shortcut *shortcut, const struct hl_hook_frame *hook)
{
#pragma GCC unroll 5
	for (int i = 0; i < HL_SHORTCUT_WORDS; i++)
		if (HL_UNLIKELY(shortcut->values[i] != hl_word_at((uintptr_t)hook + shortcut->offsets[i])))
			return false;
	return true;
}

/* The cell for a call from `frame`, the thread's innermost. 0 unless the thread has had this stack before,
 * and that is quick to tell. `is_object` is the layout's. */
HL_INLINE uint32_t hl_shortcuts_cell(struct hl_thread *thread, const struct hl_hook_frame *hook,
                                     const char *frame, enum hl_domain domain, bool is_object)
{
	const struct hl_level *callers = hl_python_stack_callers(thread->stack.script, frame, is_object);

	if (HL_UNLIKELY(!callers))
		return 0;
	uintptr_t place = hl_destination_of(frame, &hl_python.layout, is_object);
	uint64_t key = hl_shortcuts_key(thread, hook, callers->hash, place, domain);
	if (HL_LIKELY(thread->shortcuts)) {
		const struct hl_shortcut *shortcut = &thread->shortcuts[hl_shortcuts_index(key)];
		if ((HL_LIKELY(shortcut->key == key) || (++shortcut)->key == key) &&
		    HL_LIKELY(hl_shortcut_holds(shortcut, hook)))
			return shortcut->cell;
	}
	return hl_shortcuts_make(thread, hook, callers, place, domain, key);
}

#endif
