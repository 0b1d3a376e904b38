/* looks.h: chooses the stack that new resident pages are charged to.
 *
 * A look is a moment at which heapline has control in some thread: in a tap (hooks/taps/taps.h), in a mapping
 * hook, or in the slow work of malloc. The thread's count of page faults tells how many pages it has touched
 * since its earlier looks, so a thread that merely wakes up is charged nothing. Those pages go to the first
 * of:
 *
 * 1. This look's stack, if it ends a call whose work they are, or is one sample of very many calls.
 * 2. The thread's last allocation, since a program fills what it has just allocated. A mapping is none.
 * 3. The frames that this look and the one before have in common, unless all the thread's looks have them.
 *    If only the innermost differs and the pages are few, it is this look's stack.
 * 4. The stack that made the mapping.
 *
 * Call these only while hl_pages.is_active, with the hook guard held. `hook` is NULL if no stack can be
 * taken. Threads: any. Signals: safe. */
#ifndef HL_TRACK_PAGES_LOOKS_H
#define HL_TRACK_PAGES_LOOKS_H

#include "track/pages/pages.h"
#include "track/thread.h"

enum hl_look_kind {
	HL_LOOK_PASSING,    /* the call says nothing about memory */
	HL_LOOK_ALLOCATING, /* it is typical of an allocator, or begins a call that may allocate */
	HL_LOOK_MAPPING,    /* it has made a private mapping */
	HL_LOOK_RETURNING,  /* it ends a call that began with a look */
	HL_LOOK_JOINING,    /* as HL_LOOK_RETURNING, and other threads have worked for that call */
};

struct hl_look {
	enum hl_look_kind kind;
	uint32_t skipped; /* calls like it that got no look since the last one */
	bool is_sample;   /* it was picked by their number alone */
	bool is_brief;    /* its stack is taken only if a scan is due */
};

/* Returns whether the thread has claimed enough pages to pay for a scan. */
bool hl_look(struct hl_thread *thread, const struct hl_hook_frame *hook, struct hl_look look);

/* After a call that has filled these addresses, and that began with a look. Returns whether it touched pages.
 */
bool hl_look_at_filled(struct hl_thread *thread, const struct hl_hook_frame *hook, uintptr_t start,
                       size_t size);

/* For the slow work of any allocation hook. */
void hl_look_in_slow_work(struct hl_thread *thread);

/* Brings the cells up to date before they are saved, if that is worth a scan. Needs no hook guard. */
void hl_look_before_sample(bool is_last);

#endif
