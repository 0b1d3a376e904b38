/* trend.h: whether a series of live bytes keeps growing.
 *
 * A step is a new high that is above the step before by more than the series ever falls in its second half.
 * So a ring buffer has next to none, and a cache has them only until it is full. A series keeps growing if
 * its next step is not overdue. Distances count points, not seconds: an idle program has no points. */
#ifndef HL_ANALYSE_TREND_H
#define HL_ANALYSE_TREND_H

#include "report/model/growth.h"

/* Random noise passes for growth once in 27 times with six points, and once in 180 with ten. */
enum { HL_TREND_FEWEST_POINTS = 6, HL_TREND_SURE_POINTS = 10 };

#define HL_TREND_DOUBT "With so few moments, noise can pass for growth. Let the program work for longer."

struct hl_trend {
	enum hl_trend_kind kind;
	/* The points between which to take the rate: of the later half, or of all its growth. */
	size_t from, to;
};

/* How many points are left without those of a program that frees its memory on its way out. */
size_t hl_trend_before_teardown(const int64_t *series, size_t count);

struct hl_trend hl_trend_of(const int64_t *series, size_t count);

#endif
