/* libunwind.h: takes stacks with the system's libunwind. Unlike heapline's own unwinder, it takes the
 * loader's lock, and keeps a pipe open. Threads and signals: as in stack.h. */
#ifndef HL_UNWIND_LIBUNWIND_H
#define HL_UNWIND_LIBUNWIND_H

#include "unwind/stack.h"

/* Call it once, outside any hook, with calls uncounted. Posts a notice if it fails. */
void hl_libunwind_load(void);

/* For the child of a process with threads, one of which may have had a lock that libunwind needs. */
void hl_libunwind_abandon(void);

/* Before a seccomp filter, which might kill for libunwind's system calls. */
void hl_libunwind_leave_to_filter(void);

/* As hl_stack_capture, on which it falls back where libunwind cannot be used. */
struct hl_level *hl_libunwind_capture(struct hl_stack *stack, const struct hl_hook_frame *hook);

/* Whether the address is in libunwind's code. */
bool hl_libunwind_holds(uintptr_t address);

#endif
