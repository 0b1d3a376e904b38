/* merge.h: adds processes up. Each process has its peak at its own time, so their sum is an upper bound. */
#ifndef HL_ANALYSE_VIEW_MERGE_H
#define HL_ANALYSE_VIEW_MERGE_H

#include "report/model/view.h"

/* A sum of no processes yet. */
struct hl_view *hl_merge_begin(struct hl_stacks *stacks, bool with_threads, bool is_filtered);
/* `part` is the view of one process. What a child inherited is left out, since its parent has it. A process
 * without a profile adds its totals as a site with no stack. */
void hl_merge_add(struct hl_view *sum, const struct hl_view *part, struct hl_stacks *stacks);

#endif
