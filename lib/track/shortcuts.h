/* shortcuts.h: a thread's recent ways from a Python program's stack to its cell. One stands in for the trail,
 * the number of the innermost line, the hash, and the search among the cells. Threads: as in blocks.h. */
#ifndef HL_TRACK_SHORTCUTS_H
#define HL_TRACK_SHORTCUTS_H

#include "track/thread.h"
#include "unwind/python/script.h"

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

/* The cell for a call from `frame`, the thread's innermost. 0 unless the thread has had this stack before,
 * and that is quick to tell. `is_object` is the layout's. */
HL_INLINE uint32_t hl_shortcuts_cell(struct hl_thread *thread, const struct hl_hook_frame *hook,
                                     const char *frame, enum hl_domain domain, bool is_object)
{
	const struct hl_level *callers = hl_script_callers(thread->stack.script, frame, is_object);

	if (HL_UNLIKELY(!callers))
		return 0;
	/* With the stack's lowest address in the key, the hook is known to be within the bounds. */
	uintptr_t place = hl_place_of(frame, &hl_python.layout, is_object);
	uint64_t state = hl_map_key(thread->stack.bounds.low ^ thread->stack.script->changes << 47);
	uint64_t call = hl_map_key(hl_map_key(state ^ hook->return_address) ^ ((uintptr_t)hook + domain));
	uint64_t key = hl_map_key(callers->hash ^ place) ^ call ^ (uintptr_t)thread->tag;
	size_t index = key % (1 << HL_SHORTCUT_BITS);
	if (HL_LIKELY(thread->shortcuts) && HL_LIKELY(thread->shortcuts[index].key == key)) {
		const struct hl_shortcut *shortcut = &thread->shortcuts[index];
		uintptr_t differences = 0;
		_Pragma("GCC unroll 5") for (int i = 0; i < HL_SHORTCUT_WORDS; i++) differences |=
			shortcut->values[i] ^ hl_word_at((uintptr_t)hook + shortcut->offsets[i]);
		if (HL_LIKELY(!differences))
			return shortcut->cell;
	}
	return hl_shortcuts_make(thread, hook, callers, place, domain, key);
}

#endif
