/* merge.h: adds processes up. Each peak is taken at its own moment, so their sum is an upper bound. */
#ifndef HL_ANALYSE_VIEW_MERGE_H
#define HL_ANALYSE_VIEW_MERGE_H

#include "report/model/process.h"
#include "report/model/stacks.h"

/* `sum` starts as all zero, but for empty details. What a child inherited is left out, since its parent has
 * it. A process without details adds its totals as a site with no stack. */
void hl_merge_add(struct hl_process *sum, const struct hl_process *process, struct hl_stacks *stacks);

#endif
