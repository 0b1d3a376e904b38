/* addresses.h: takes a stack with a function like backtrace(). Threads and signals: as in stack.h. */
#ifndef HL_UNWIND_ADDRESSES_H
#define HL_UNWIND_ADDRESSES_H

#include "unwind/stack.h"

/* As hl_stack_capture, but the levels have no stack pointers. It also returns NULL if `list` does not get as
 * far as the hook's caller. */
struct hl_level *hl_addresses_capture(struct hl_stack *stack, const struct hl_hook_frame *hook,
                                      int (*list)(void **addresses, int capacity));

#endif
