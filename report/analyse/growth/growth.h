/* growth.h: finds the places, or single stacks, whose live bytes keep rising. trend.h says what that means.
 */
#ifndef HL_ANALYSE_GROWTH_GROWTH_H
#define HL_ANALYSE_GROWTH_GROWTH_H

#include "report/model/stacks.h"
#include "report/model/view.h"

/* The view is of one process, with its history. `ends` is two times, or twice none for the whole run. */
void hl_growth_find(const struct hl_view *view, const struct hl_moment_spec ends[2], bool by_stack,
                    struct hl_growth *growth);

#endif
