/* blamed_frame.h: which frame of a stack is blamed. It is the innermost one outside any allocator that is not
 * runtime code, or in a stack with Python code, the innermost one of the highest priority.
 *
 * In a shortened stack, a frame that was left out might have changed that. Then the gap is blamed. */
#ifndef HL_ANALYSE_BLAME_BLAMED_FRAME_H
#define HL_ANALYSE_BLAME_BLAMED_FRAME_H

#include "report/model/stacks.h"

/* It serves the stacks that exist now. */
struct hl_culprits *hl_culprits_new(const struct hl_stacks *stacks);
void hl_culprits_free(struct hl_culprits *culprits);

/* `stack` itself, or one of its callers. */
uint32_t hl_culprit_of(struct hl_culprits *culprits, uint32_t stack);

/* The next caller of `node` that is worth showing below the blamed node `culprit`, or 0. */
uint32_t hl_culprit_next_caller(struct hl_culprits *culprits, uint32_t culprit, uint32_t node);

#endif
