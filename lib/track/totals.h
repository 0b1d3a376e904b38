/* totals.h: the whole process's figures, as a record, and the snapshots of it as the peak grows.
 * Threads: any. */
#ifndef HL_TRACK_TOTALS_H
#define HL_TRACK_TOTALS_H

#include "common/record.h"

/* Starts the peak anew. */
void hl_totals_reset(void);

/* Only the counts and the heap's sizes. Makes no system call. */
void hl_totals_count(struct hl_record *record);

/* All of it. Also brings the profile's header up to date. */
struct hl_record hl_totals_record(bool complete);

#endif
