/* fold.h: a value for each stack, worked out from its outermost frame inwards. Each frame and each node is
 * looked at once, and only when a stack that has it is asked for, so the time does not grow with depth. */
#ifndef HL_MODEL_FOLD_H
#define HL_MODEL_FOLD_H

#include "report/model/stacks.h"
#include "report/util/memory.h"

/* Values are below UINT32_MAX. The empty stack has 0. */
struct hl_fold_steps {
	uint32_t (*of_frame)(void *context, const struct hl_frame *frame);
	uint32_t (*of_stack)(void *context, uint32_t of_caller, uint32_t of_frame);
};

struct hl_fold {
	const struct hl_stacks *stacks;
	struct hl_fold_steps steps;
	void *context;
	uint32_t *frames, *nodes; /* by id: the value + 1, or 0 */
	HL_ARRAY(uint32_t) path;
};

/* It serves the frames and nodes that exist now. The steps must add none. */
struct hl_fold hl_fold_new(const struct hl_stacks *stacks, struct hl_fold_steps steps, void *context);
void hl_fold_free(struct hl_fold *fold);

uint32_t hl_fold_frame(struct hl_fold *fold, uint32_t frame);
uint32_t hl_fold_stack(struct hl_fold *fold, uint32_t node);

#endif
