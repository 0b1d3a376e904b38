/* filter_peak.h: the most that the stacks which match a filter held at any time.
 *
 * A profile has each stack's figures only at the process's peak, at its moments and at the end. In between,
 * stacks held no more than they had at the start and allocated since, and no more than the heap less what the
 * other stacks kept throughout. So the result is a pair of bounds. */
#ifndef HL_ANALYSE_VIEW_FILTER_PEAK_H
#define HL_ANALYSE_VIEW_FILTER_PEAK_H

#include "report/analyse/view/filter.h"
#include "report/model/view.h"

/* The view has its data with the history, and is not yet filtered. */
struct hl_bounds hl_filter_peak(const struct hl_filter *filter, const struct hl_view *view);

#endif
