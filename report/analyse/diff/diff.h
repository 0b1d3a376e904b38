/* diff.h: the difference between the details of two runs. */
#ifndef HL_ANALYSE_DIFF_DIFF_H
#define HL_ANALYSE_DIFF_DIFF_H

#include "report/model/details.h"
#include "report/model/stacks.h"

/* Makes `details` what it has more than `old`: one site for each skeleton (keys.h) whose costs changed.
 * Mappings, suppressed costs and sizes follow. What has no difference, such as the timeline, is dropped.
 * The caller sets details->difference. */
void hl_diff_subtract(struct hl_stacks *stacks, struct hl_details *details, const struct hl_details *old,
                      struct hl_string_list *warnings);

#endif
