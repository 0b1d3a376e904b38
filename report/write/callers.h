/* callers.h: walks a stack outwards, no further than main or a thread's function. A stack that has only
 * the frames which lead there is walked to its end. */
#ifndef HL_WRITE_CALLERS_H
#define HL_WRITE_CALLERS_H

#include "report/model/stack_memo.h"

struct hl_callers {
	struct hl_stack_memo past_startup;
};

/* It serves the stacks that exist now. */
struct hl_callers hl_callers_new(const struct hl_stacks *stacks);
void hl_callers_free(struct hl_callers *callers);

/* The caller of a node that is not 0, or 0 where the walk ends. */
uint32_t hl_callers_next(struct hl_callers *callers, uint32_t node);

#endif
