#include "report/analyse/growth/window.h"

#include "report/analyse/view/moment.h"

#include <sys/param.h>

enum { LONGEST_USUAL_SAVING_PAUSE_NS = 2000000000 };

/* The part of a rest that lies outside the window is cut off. */
static void add_point(struct hl_window *window, uint64_t since_ns, uint64_t until_ns, size_t change_end)
{
	struct hl_trend_times *times = &window->times;
	double before_s = times->count ? times->until_s[times->count - 1] : (double)window->from_ns / 1e9;

	until_ns = MIN(until_ns, window->to_ns);
	times->since_s[times->count] = MAX((double)MIN(since_ns, until_ns) / 1e9, before_s);
	times->until_s[times->count] = MAX((double)until_ns / 1e9, before_s);
	window->change_end[times->count++] = change_end;
}

/* Dumps can make the moments too many. Then the last one of each slice of the time is taken. */
static void add_moments(struct hl_window *window, const struct hl_moment *moments, size_t count)
{
	enum { MOST = HL_TREND_MOST_POINTS - 2 };
	uint64_t slice_ns =
		count > MOST ? (moments[count - 1].time_ns - moments[0].time_ns) / (MOST - 2) + 1 : 1;

	for (size_t i = 0; i < count; i++)
		if (i + 1 == count || moments[i].time_ns / slice_ns != moments[i + 1].time_ns / slice_ns)
			add_point(window, moments[i].since_ns, moments[i].time_ns, moments[i].change_end);
}

/* Extends the end of a running process by the time for which it has not written its profile, as a rest. A
 * profile that is only saved now and then must have gone unsaved far longer than a busy process leaves it. */
static struct hl_found_moment find(const struct hl_view *view, struct hl_moment_spec spec)
{
	struct hl_found_moment moment = hl_moment_find(view->data, view->process, spec);
	const struct hl_profile_info *profile = &view->process->profile;

	if (moment.is_end && view->process->exit_state == HL_EXIT_RUNNING &&
	    hl_process_may_run(view->process) &&
	    (!profile->stale ||
	     profile->silent_ns > MAX(profile->time_ns / 2, (uint64_t)LONGEST_USUAL_SAVING_PAUSE_NS)))
		moment.time_ns = profile->time_ns + profile->silent_ns;
	return moment;
}

/* A time that was asked for is used as it is if it falls into the rest before the moment. */
static uint64_t time_of(struct hl_found_moment moment)
{
	return moment.asked.kind == HL_AT_TIME
	               ? MAX(MIN(moment.asked.time_ns, moment.time_ns), moment.since_ns)
	               : moment.time_ns;
}

struct hl_window hl_window_of(const struct hl_view *view, const struct hl_moment_spec ends[2])
{
	const struct hl_history *history = &view->data->history;
	const struct hl_moment *moments = history->moments.items;
	struct hl_found_moment from = ends[0].kind ? find(view, ends[0]) : (struct hl_found_moment){ 0 };
	struct hl_found_moment to = find(view, ends[1]);
	struct hl_window window = { .from_ns = time_of(from), .to_ns = time_of(to) };
	size_t first = 0, end = history->moments.count;
	bool has_end = to.is_end && !history->is_cut;

	while (first < end && moments[first].time_ns < from.time_ns)
		first++;
	while (end > first && moments[end - 1].time_ns > to.time_ns)
		end--;
	if (!from.time_ns && !view->inherited_bytes)
		add_point(&window, 0, 0, 0);
	if (end > first) {
		if (!has_end)
			window.to_ns = MIN(window.to_ns, moments[end - 1].time_ns);
		add_moments(&window, moments + first, end - first);
	}
	if (has_end)
		add_point(&window, to.since_ns, to.time_ns, SIZE_MAX);
	window.reaches_end = has_end && window.to_ns == to.time_ns;
	window.times.ends_in_exit = window.reaches_end && view->process->exit_state == HL_EXIT_EXITED;
	window.times.before_clean_up = window.times.count;
	return window;
}

size_t hl_window_point_of(const struct hl_window *window, size_t change)
{
	size_t low = 0, high = window->times.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		if (window->change_end[middle] > change)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

uint64_t hl_window_rest_ns(const struct hl_window *window)
{
	const struct hl_trend_times *times = &window->times;
	double end = (double)window->to_ns / 1e9, length = end - (double)window->from_ns / 1e9;

	/* Before the sixth point, too little would be left to look at. */
	for (size_t i = times->count; i-- >= HL_TREND_FEWEST_POINTS && times->until_s[i] > end - length / 20;)
		if (times->until_s[i] - times->since_s[i] > length / 10)
			return (uint64_t)MIN(times->since_s[i] * 1e9, 1e18);
	return 0;
}
