/* combined.h: the heap's sites and the estimated pages as one table, for a view whose heap alone would
 * mislead. Pools and mappings are left out, since their memory is in one of those two. */
#ifndef HL_ANALYSE_VIEW_COMBINED_H
#define HL_ANALYSE_VIEW_COMBINED_H

#include "report/model/view.h"

/* Fills view->combined if the pages matter, on either side of a difference. It comes last in making a view.
 */
void hl_combined_find(struct hl_view *view, struct hl_stacks *stacks);

/* Whether a ranking of the heap at its own peak would show much that view->combined does not. */
bool hl_combined_misses_heap_peak(const struct hl_view *view);
/* Whether the pages held much more at their own peak than view->combined has of them. */
bool hl_combined_misses_pages_peak(const struct hl_view *view);

/* Adds the resident bytes of each site of shared memory, as its held bytes. */
void hl_combined_add_shared(struct hl_site_table *table, const struct hl_view *view);

#endif
