/* stack_memo.h: computes a value for each stack from the values of its frames, outermost first, and remembers
 * it. Each frame and each node is visited at most once, and only when a stack that has it is asked for. */
#ifndef HL_MODEL_STACK_MEMO_H
#define HL_MODEL_STACK_MEMO_H

#include "report/model/stacks.h"
#include "report/util/memory.h"

/* Values are below UINT32_MAX. The empty stack has the value 0. */
typedef uint32_t hl_frame_value(void *context, const struct hl_frame *frame);
typedef uint32_t hl_stack_value(void *context, uint32_t of_caller, uint32_t of_frame);

struct hl_stack_memo {
	const struct hl_stacks *stacks;
	hl_frame_value *of_frame;
	hl_stack_value *of_stack;
	void *context;
	uint32_t *frames, *nodes; /* by id: the value + 1, or 0 if it is yet to be computed */
	HL_ARRAY(uint32_t) path;
};

/* Without `of_stack`, a stack has the bits of all its frames. Only the frames and nodes that exist at this
 * call may be asked for. */
struct hl_stack_memo hl_stack_memo_new(const struct hl_stacks *stacks, hl_frame_value *of_frame,
                                       hl_stack_value *of_stack, void *context);
void hl_stack_memo_free(struct hl_stack_memo *memo);

uint32_t hl_memo_of_frame(struct hl_stack_memo *memo, uint32_t frame);
uint32_t hl_memo_of_stack(struct hl_stack_memo *memo, uint32_t node);

#endif
