/* stretch.h: the part of a run whose growth is judged, as a list of points: its start, moments and its end.
 */
#ifndef HL_ANALYSE_GROWTH_STRETCH_H
#define HL_ANALYSE_GROWTH_STRETCH_H

#include "report/analyse/growth/trend.h"
#include "report/model/view.h"

struct hl_stretch {
	uint64_t from_ns, to_ns;
	struct hl_trend_times times;
	/* Of each point: where its changes end in the history, or SIZE_MAX for the end of the run. */
	size_t change_end[HL_TREND_MOST_POINTS];
	bool reaches_end;
};

/* `ends` is two times, or twice none for the whole run. The view is of one process, with its history. */
struct hl_stretch hl_stretch_of(const struct hl_view *view, const struct hl_when ends[2]);

/* The first point that includes the change with this index in the history; the count if none does. */
size_t hl_stretch_point_of(const struct hl_stretch *stretch, size_t change);

/* When the heap came to the long rest that ends the stretch, or 0. A shutdown may follow the rest. */
uint64_t hl_stretch_rest_ns(const struct hl_stretch *stretch);

#endif
