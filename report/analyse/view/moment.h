/* moment.h: a process as it was at some time of its run. That moment stands in for both its peak and its end.
 */
#ifndef HL_ANALYSE_VIEW_MOMENT_H
#define HL_ANALYSE_VIEW_MOMENT_H

#include "report/model/process.h"
#include "report/model/stacks.h"

/* These need details, and for a time their history. */
bool hl_moments_were_kept(const struct hl_process *process);
/* A time gives the nearest moment that was kept, and a label the last dump that has it. */
struct hl_instant hl_moment_find(const struct hl_process *process, struct hl_when when);
void hl_moment_apply(struct hl_process *view, struct hl_when when, struct hl_stacks *stacks);

/* Of one process, or one sum, at two moments. */
void hl_moment_subtract(struct hl_details *later, const struct hl_details *earlier, bool is_sum);

#endif
