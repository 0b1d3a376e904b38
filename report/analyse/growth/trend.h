/* trend.h: whether a series of live bytes is growing now. docs/growth.md gives the rule as a user applies it,
 * and tests/programs/growth/shapes.h the verdicts that it must reach.
 *
 * All distances are shares of the series' length in time, so a rest counts though it has no points. */
#ifndef HL_ANALYSE_GROWTH_TREND_H
#define HL_ANALYSE_GROWTH_TREND_H

#include "report/model/growth.h"

#include <stdbool.h>

enum { HL_TREND_FEWEST_POINTS = 6, HL_TREND_SURE_POINTS = 10, HL_TREND_MOST_POINTS = 128 };

/* When the points of a series were seen. Point i stands for all of since_s[i] to until_s[i]. */
struct hl_trend_times {
	size_t count;
	double since_s[HL_TREND_MOST_POINTS], until_s[HL_TREND_MOST_POINTS];
	double work_start_s; /* when Python's imports were done; else the first point's time */
	bool ends_in_exit;
	size_t before_clean_up; /* of the whole process, from hl_trend_before_clean_up; else the count */
};

struct hl_trend {
	enum hl_trend_kind kind;
	size_t from, to; /* the rate is the change between these points, */
	double seconds;  /* over this time. It may be 0 unless the series grows */
};

/* How many points come before the fall with which a program frees its memory on its way out. */
size_t hl_trend_before_clean_up(const struct hl_trend_times *times, const int64_t *bytes);

struct hl_trend hl_trend_of(const struct hl_trend_times *times, const int64_t *bytes);

#endif
