/* taps.h: gets heapline a look (track/pages/looks.h) inside code that never calls its hooks.
 *
 * Once a binary has made large private mappings, some of its imports are pointed at taps: thin wrappers of
 * the functions that allocators call on their slow paths, that fill memory, or that wait. A tap counts down
 * in TLS and jumps on. Only some calls get a look, and none that is on a small or foreign stack, or inside a
 * hook. Threads: any. Signals: safe. All of these keep errno. */
#ifndef HL_HOOKS_TAPS_H
#define HL_HOOKS_TAPS_H

#include "track/pages/looks.h"

/* For the hook of a call that has made a private mapping, with the hook guard held. */
void hl_taps_note_mapping(struct hl_thread *thread, const struct hl_hook_frame *hook, size_t size);

/* The rest is for hooks that do not hold the guard. Call them only if hl_taps_are_on. */
HL_INLINE bool hl_taps_are_on(void)
{
	return HL_UNLIKELY(HL_ACQUIRE(hl_pages.is_active));
}

/* Before pages go back to the kernel. */
void hl_taps_before_release(const struct hl_hook_frame *hook, size_t size);

/* After a call that has mapped pages and made them resident too. */
void hl_taps_after_populating(const struct hl_hook_frame *hook, uintptr_t start, uintptr_t end);

/* For a call that says nothing about memory, such as a wait. */
void hl_taps_pass(const struct hl_hook_frame *hook);

/* Around the work of a Python extension without the GIL, while the thread's Python frames can be read. */
void hl_taps_begin_native_work(const struct hl_hook_frame *hook);
void hl_taps_end_native_work(const struct hl_hook_frame *hook);

/* For tap_slots.c. */
struct hl_tap {
	const char *name;
	void *wrapper;
	void *wrapped; /* what heapline's own import is bound to. NULL if the process lacks the function */
};
typedef void hl_tap_visitor(struct hl_tap tap, void *context);
void hl_taps_visit(hl_tap_visitor *visit, void *context);

#endif
