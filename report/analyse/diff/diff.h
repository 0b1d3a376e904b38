/* diff.h: the difference between the profiles of two runs. */
#ifndef HL_ANALYSE_DIFF_DIFF_H
#define HL_ANALYSE_DIFF_DIFF_H

#include "report/model/view.h"

/* Subtracts the old view's data from the view's. That leaves one site for each diff key (keys.h) whose costs
 * changed, in each space. Threads, suppressed costs and sizes follow. What has no difference, such as the
 * timeline, is dropped. Both views must have data. */
void hl_diff_subtract(struct hl_stacks *stacks, struct hl_view *view, struct hl_string_list *warnings);

#endif
