/* residency.h: picks the samples of what the resident set was made of. */
#ifndef HL_READ_RESIDENCY_H
#define HL_READ_RESIDENCY_H

#include "report/read/chunks.h"

/* Leaves a sample all zero if there is none. */
void hl_residency_pick(const struct hl_table *table, struct hl_residency samples[HL_RESIDENCY_COUNT]);

#endif
