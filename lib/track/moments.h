/* moments.h: every cell's counters at a bounded number of moments, spread over the whole run.
 *
 * A moment holds the cells that changed since the one before. When there are too many, the one that is missed
 * least is merged into the next. They come no more often than takes about 1/200 of the time.
 * Threads: hold the timeline's lock. */
#ifndef HL_TRACK_MOMENTS_H
#define HL_TRACK_MOMENTS_H

#include <stdbool.h>
#include <stdint.h>

/* For a new profile. */
void hl_moments_reset(void);

/* Needs no lock. */
bool hl_moments_are_due(uint64_t now_ns);

/* The heap has changed little since `since_ns`. */
void hl_moments_take(uint64_t since_ns, uint64_t now_ns);

/* Takes one that is never merged away, and is outside the bounds. Returns its time, or 0 if there is no room.
 * Hold hl_storage_lock as well. */
uint64_t hl_moments_take_lasting(uint64_t now_ns);

#endif
