/* relocate.h: a stack that only the old run has is shown with the lines of the new build. Those are learnt
 * from the stacks that both runs have. A frame whose new line is not known is marked as `old`. */
#ifndef HL_ANALYSE_DIFF_RELOCATE_H
#define HL_ANALYSE_DIFF_RELOCATE_H

#include "report/analyse/diff/keys.h"
#include "report/model/stack_memo.h"

/* It must not be moved. */
struct hl_relocator {
	struct hl_stack_memo shown; /* gives the id to show for a frame or stack of the old run */
	struct hl_stacks *stacks;
	struct hl_diff_keys *keys;
	uint32_t *counterparts; /* by old frame: the new frame, or 0 */
	struct hl_frame_ids old, new;
};

/* For the stacks that exist at this call. */
void hl_relocator_init(struct hl_relocator *relocator, struct hl_stacks *stacks, struct hl_diff_keys *keys);
void hl_relocator_free(struct hl_relocator *relocator);

/* Takes two stacks with one diff key, each of which is the only one of its run with that key. */
void hl_relocator_learn(struct hl_relocator *relocator, uint32_t old_node, uint32_t new_node);

#endif
