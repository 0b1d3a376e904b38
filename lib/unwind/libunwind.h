/* libunwind.h: takes stacks with the system's libunwind. Unlike heapline's own unwinder, it takes the
 * loader's lock, and keeps a pipe open. Threads and signals: as in stack.h. */
#ifndef HL_UNWIND_LIBUNWIND_H
#define HL_UNWIND_LIBUNWIND_H

#include "unwind/stack.h"

/* Call it once, outside any hook, with calls uncounted. Posts a notice if it fails. */
void hl_libunwind_load(void);

/* The end of each notice that says why libunwind is not used. */
#define HL_OWN_UNWINDER ", so heapline's own unwinder takes the stacks"

/* Stops using libunwind, and posts the notice if it was in use. A forked child must, if another thread may
 * have held one of libunwind's locks. So must a process whose seccomp filter might kill for libunwind's
 * calls. */
void hl_libunwind_abandon(const char *notice);

/* As hl_stack_capture, on which it falls back where libunwind cannot be used. */
struct hl_level *hl_libunwind_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* Whether the address is in libunwind's code. */
bool hl_libunwind_holds(uintptr_t address);

#endif
