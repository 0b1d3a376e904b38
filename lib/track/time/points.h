/* points.h: stores the timeline in the profile, as one point for each step on an axis of nanoseconds or of
 * calls. When there are too many points, the step doubles. Threads: hold hl_timeline_lock. */
#ifndef HL_TRACK_TIME_POINTS_H
#define HL_TRACK_TIME_POINTS_H

#include "common/format/profile.h"

#include <stdbool.h>

/* For a new profile. */
void hl_points_reset(uint64_t first_step);

bool hl_points_are_kept(void);
/* Whether the axis is calls. */
bool hl_points_count_calls(void);
uint64_t hl_points_step(void);
uint64_t hl_points_position(const struct hl_point *point);

/* Adds a new point, or merges this one into the last. Call it only if hl_points_are_kept. */
void hl_points_store(struct hl_point point, bool is_new);

#endif
