/* relocate.h: gives the stacks that only the old run has the lines of the new build, as far as the stacks
 * that both have tell them. Frames that keep an old line are marked so. */
#ifndef HL_ANALYSE_DIFF_RELOCATE_H
#define HL_ANALYSE_DIFF_RELOCATE_H

#include "report/analyse/diff/keys.h"

/* For the stacks that exist now. */
struct hl_relocator *hl_relocator_new(struct hl_stacks *stacks, struct hl_diff_keys *keys);
void hl_relocator_free(struct hl_relocator *relocator);

/* Two stacks that are each the only one of their side with their key. */
void hl_relocator_learn(struct hl_relocator *relocator, uint32_t old_node, uint32_t new_node);

/* Both take the old run's ids, and return those to show. */
uint32_t hl_relocate_frame(struct hl_relocator *relocator, uint32_t frame);
uint32_t hl_relocate_stack(struct hl_relocator *relocator, uint32_t node);

#endif
