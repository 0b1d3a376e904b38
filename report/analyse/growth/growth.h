/* growth.h: finds the places, or single stacks, whose live bytes keep rising. trend.h says what that means.
 */
#ifndef HL_ANALYSE_GROWTH_GROWTH_H
#define HL_ANALYSE_GROWTH_GROWTH_H

#include "report/model/process.h"
#include "report/model/stacks.h"

/* Sets view->details->growth from its history, for the sites that it has. `ends` is two times, or twice
 * none for the whole run. */
void hl_growth_find(const struct hl_stacks *stacks, struct hl_process *view, const struct hl_when ends[2],
                    bool by_stack);

#endif
