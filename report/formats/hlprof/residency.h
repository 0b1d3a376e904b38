/* residency.h: picks the samples of what the resident set was made of. */
#ifndef HL_FORMATS_HLPROF_RESIDENCY_H
#define HL_FORMATS_HLPROF_RESIDENCY_H

#include "report/formats/hlprof/chunks.h"

/* Leaves a sample all zero if there is none. */
void hl_residency_pick(const struct hl_table *table, struct hl_residency samples[HL_RESIDENCY_COUNT]);

/* For a profile whose header has no such check. The samples do not tell stacks, globals and shared mappings
 * from unseen memory, so those figures are upper bounds. */
struct hl_rss_check hl_residency_check(const struct hl_table *table);

#endif
