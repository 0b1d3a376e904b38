/* moments.h: every cell's counters at a bounded number of moments, spread over the whole run.
 *
 * A moment holds the cells that changed since the one before. When there are too many, the one whose removal
 * leaves the shortest gap in time is merged into the next. Timed moments come no more often than takes about
 * 1/200 of the time. A dump's moment is merged away only when history's share of the budget is full.
 * Threads: hold the timeline's lock. */
#ifndef HL_TRACK_TIME_MOMENTS_H
#define HL_TRACK_TIME_MOMENTS_H

#include "common/format/dump.h"

#include <stdbool.h>

/* For a new profile. */
void hl_moments_reset(void);

/* Needs no lock. */
bool hl_moments_are_due(uint64_t now_ns);

/* The heap has changed little since `since_ns`. */
void hl_moments_take(uint64_t since_ns, uint64_t now_ns);

/* Takes one for the dump, whose time is 0, and stores both. Returns the time, or 0 if there is no room.
 * Hold hl_storage_lock as well. */
uint64_t hl_moments_take_dump(const struct hl_dump_slot *dump, uint64_t now_ns);

#endif
