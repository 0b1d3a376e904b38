/* callers.h: walks a stack outwards, no further than main or a thread's function. A stack that has nothing
 * but startup frames is walked to its end. */
#ifndef HL_WRITE_CALLERS_H
#define HL_WRITE_CALLERS_H

#include "report/model/stack_memo.h"

/* For the stacks that exist now. Release it with hl_stack_memo_free. */
struct hl_stack_memo hl_callers_new(const struct hl_stacks *stacks);
/* The caller of a node that is not 0, or 0 where the walk ends. */
uint32_t hl_callers_next(struct hl_stack_memo *callers, uint32_t node);

#endif
