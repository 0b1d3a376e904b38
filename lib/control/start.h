/* start.h: sets recording up, at the first call or the library's constructor, whichever comes first; and
 * again in a forked child, at its first call. Keeps errno. Threads: any. */
#ifndef HL_CONTROL_START_H
#define HL_CONTROL_START_H

#include "base/mode.h"

/* The mode, after starting if that is still to do. HL_MODE_OFF for a caller that must not record. */
enum hl_mode hl_start(void);

/* The state for a call on the general path, made if it is the thread's first. NULL if there is none, or if
 * the thread was interrupted while it used it. `frame` is the hook's. */
struct hl_thread *hl_start_thread(enum hl_mode mode, uintptr_t frame);

/* Call it first in a forked child, in the thread that forked: detaches from the parent's files and state. */
void hl_start_leave_parent(void);

#endif
