/* cell_rows.h: what each cell holds at a sample of RSS, and how much of that is absent, which means not
 * resident.
 *
 * Few cells have absent bytes, so those are added up in a small hash table. It cannot grow during a sample,
 * which holds the lock of heapline's own memory. Threads: hold hl_timeline_lock and hl_storage_lock. */
#ifndef HL_TRACK_RESIDENT_CELL_ROWS_H
#define HL_TRACK_RESIDENT_CELL_ROWS_H

#include "common/format/profile.h"

#include <stdbool.h>

/* For a new profile. It needs no lock. */
void hl_cell_rows_reset(void);

/* Empties the table, and enlarges it if it has overflowed. False for lack of memory. */
bool hl_cell_rows_begin(void);
void hl_cell_rows_add_absent(const struct hl_cell *cell, int64_t bytes);
/* Whether some cell found no room since hl_cell_rows_begin. */
bool hl_cell_rows_have_overflowed(void);

/* Stores a row for each cell that has live bytes, in the spaces whose bits are in `spaces`, and points the
 * sample at them unless there is no room. Returns an estimate of the time that it took. */
uint64_t hl_cell_rows_write(struct hl_residency *sample, uint32_t spaces);
/* Call it once a new highest sample is published, with or without rows. It frees those of the one before. */
void hl_cell_rows_replace(void);

/* How many fragments the rows take. It needs only hl_storage_lock. */
uint32_t hl_cell_rows_fragments(void);

#endif
