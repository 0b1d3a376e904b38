/* moment.h: a process as it was at some time of its run. */
#ifndef HL_ANALYSE_VIEW_MOMENT_H
#define HL_ANALYSE_VIEW_MOMENT_H

#include "report/model/view.h"

/* hl_moments_were_kept and hl_moment_find take a process's data as they were loaded. For a time or a dump,
 * the data must have the history. */
bool hl_moments_were_kept(const struct hl_profile_data *data, const struct hl_process *process);
/* A time gives the nearest moment that was kept, and a label the last dump that has it. */
struct hl_found_moment hl_moment_find(const struct hl_profile_data *data, const struct hl_process *process,
                                      struct hl_moment_spec spec);
/* Turns the view of a process's whole run into that of the moment. */
void hl_moment_apply(struct hl_view *view, struct hl_moment_spec spec, struct hl_stacks *stacks);
/* `earlier` is of the same process or sum, at an earlier moment. */
void hl_moment_subtract(struct hl_view *later, const struct hl_profile_data *earlier);

#endif
