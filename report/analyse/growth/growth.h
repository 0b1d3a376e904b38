/* growth.h: finds the blamed lines, or single stacks, whose live bytes keep rising.
 *
 * window: the part of the run that is looked at (window.h). point: its start, a moment in it, or its end.
 * series: the live bytes of a line or stack at each point. trend: the verdict on a series (trend.h).
 * rest: a time in which the heap changed little, and which so has a single point. */
#ifndef HL_ANALYSE_GROWTH_GROWTH_H
#define HL_ANALYSE_GROWTH_GROWTH_H

#include "report/model/stacks.h"
#include "report/model/view.h"

/* The view is of one process, with its history. `ends` is two times, or twice none for the whole run. */
void hl_growth_find(const struct hl_view *view, const struct hl_moment_spec ends[2], bool by_stack,
                    struct hl_growth *growth);

#endif
