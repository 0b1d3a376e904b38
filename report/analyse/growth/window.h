/* window.h: the part of a run in which growth is looked for, as a list of points. */
#ifndef HL_ANALYSE_GROWTH_WINDOW_H
#define HL_ANALYSE_GROWTH_WINDOW_H

#include "report/analyse/growth/trend.h"
#include "report/model/view.h"

struct hl_window {
	uint64_t from_ns, to_ns;
	struct hl_trend_times times;
	/* Of each point: where its changes end in the history, or SIZE_MAX for the end of the run. */
	size_t change_end[HL_TREND_MOST_POINTS];
	bool reaches_end;
};

/* `ends` is two times, or twice none for the whole run. The view is of one process, with its history. */
struct hl_window hl_window_of(const struct hl_view *view, const struct hl_moment_spec ends[2]);

/* The first point that includes the change with this index in the history; the count if none does. */
size_t hl_window_point_of(const struct hl_window *window, size_t change);

/* When the heap came to the long rest that ends the window, or 0. A shutdown may follow the rest. */
uint64_t hl_window_rest_ns(const struct hl_window *window);

#endif
