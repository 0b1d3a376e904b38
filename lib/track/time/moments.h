/* moments.h: saves every cell's counters at a bounded number of moments, spread over the whole run.
 *
 * A moment holds the cells that changed since the previous moment. When there are too many, the moment whose
 * removal leaves the shortest gap in time is merged into its successor. Timed moments are spaced so that they
 * take about 1/200 of the run time at most. A dump's moment is merged away only when history's share of the
 * quota is full. Threads: hold hl_timeline_lock. */
#ifndef HL_TRACK_TIME_MOMENTS_H
#define HL_TRACK_TIME_MOMENTS_H

#include "common/format/profile.h"

#include <stdbool.h>

/* For a new profile. */
void hl_moments_reset(void);

/* Needs no lock. */
bool hl_moments_are_due(uint64_t now_ns);

/* Takes a timed moment. The heap has changed little since `since_ns`. */
void hl_moments_take(uint64_t since_ns, uint64_t now_ns);

/* Takes a moment for the dump, whose time must be 0, and stores both. Returns the time, or 0 if there is no
 * room. Hold hl_storage_lock as well. */
uint64_t hl_moments_take_dump(const struct hl_dump_slot *dump, uint64_t now_ns);

#endif
