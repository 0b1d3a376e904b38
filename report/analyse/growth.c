#include "report/analyse/growth.h"

#include "common/process.h"
#include "common/text.h"
#include "report/analyse/blame.h"
#include "report/analyse/moment.h"
#include "report/analyse/trend.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

#include <string.h>
#include <sys/param.h>

/* The points of a series: some of the start, the moments and the end. */
struct points {
	struct hl_trend_times times;
	size_t change_end[HL_TREND_MOST_POINTS]; /* SIZE_MAX for the end of the run */
	uint64_t from_ns, to_ns, last_since_ns;
	bool reaches_end;
};

/* Lists, whose links are indexes + 1. */
struct group {
	uint32_t last_site, change_count;
};

struct finder {
	const struct hl_details *details; /* the heap's, or its mappings */
	const struct hl_history *history;
	struct points points;
	uint32_t *site_before;   /* of the same group */
	bool *is_import;         /* by site */
	uint32_t *last_change;   /* by site */
	uint32_t *change_before; /* of the same site */
	struct group *groups;
	size_t group_count;
	struct hl_details *found[HL_TREND_NONE];
};

/* The part of a rest that lies outside the stretch is cut off. */
static void add_point(struct points *points, uint64_t since_ns, uint64_t until_ns, size_t change_end)
{
	struct hl_trend_times *times = &points->times;
	double before_s = times->count ? times->until_s[times->count - 1] : 0;

	until_ns = MAX(MIN(until_ns, points->to_ns), points->from_ns);
	points->last_since_ns = MIN(MAX(since_ns, points->from_ns), until_ns);
	times->since_s[times->count] = MAX((double)points->last_since_ns / 1e9, before_s);
	times->until_s[times->count] = MAX((double)until_ns / 1e9, before_s);
	points->change_end[times->count++] = change_end;
}

/* A time that falls into a rest is itself known, though the moment that tells of it comes later. */
static uint64_t time_of(struct hl_instant instant)
{
	return instant.asked.kind == HL_WHEN_TIME
	               ? MAX(MIN(instant.asked.time_ns, instant.time_ns), instant.since_ns)
	               : instant.time_ns;
}

/* A profile that is saved now and then is not saved while the process rests. Once it has gone unsaved for far
 * longer than a busy process would leave it, the run is taken to reach to now. */
static struct hl_instant with_unsaved_rest(const struct hl_process *view, struct hl_instant end)
{
	uint64_t now_ns = hl_unix_time_ns() - MIN(hl_unix_time_ns(), view->profile.start_unix_ns);

	if (end.is_end && view->profile.stale && view->fate == HL_FATE_RUNNING && hl_process_may_run(view) &&
	    now_ns > end.time_ns + MAX(end.time_ns / 2, (uint64_t)2000000000))
		end.time_ns = now_ns;
	return end;
}

static struct points choose_points(const struct hl_process *view, const struct hl_when stretch[2])
{
	const struct hl_history *history = &view->details->history;
	const struct hl_moment *moments = history->moments.items;
	struct hl_instant from =
		stretch[0].kind ? hl_moment_find(view, stretch[0]) : (struct hl_instant){ 0 };
	struct hl_instant to = with_unsaved_rest(view, hl_moment_find(view, stretch[1]));
	struct points points = { .from_ns = time_of(from), .to_ns = time_of(to) };
	size_t first = 0, end = history->moments.count;
	bool has_end = to.is_end && !history->is_cut;

	while (first < end && moments[first].time_ns < from.time_ns)
		first++;
	while (end > first && moments[end - 1].time_ns > to.time_ns)
		end--;
	if (!has_end && end > first)
		points.to_ns = MIN(points.to_ns, moments[end - 1].time_ns);
	if (!from.time_ns && !view->profile.inherited_bytes)
		add_point(&points, 0, 0, 0);
	/* Dumps can make them too many. Then the last one of each slice of the time is taken. */
	uint64_t slice_ns =
		end - first <= HL_TREND_MOST_POINTS - 2
			? 0
			: (moments[end - 1].time_ns - moments[first].time_ns) / (HL_TREND_MOST_POINTS - 4) +
				  1;
	for (size_t i = first; i < end; i++)
		if (!slice_ns || i + 1 == end ||
		    moments[i].time_ns / slice_ns != moments[i + 1].time_ns / slice_ns)
			add_point(&points, moments[i].since_ns, moments[i].time_ns, moments[i].change_end);
	if (has_end)
		add_point(&points, to.since_ns, to.time_ns, SIZE_MAX);
	points.reaches_end = has_end && points.to_ns == to.time_ns;
	points.times.ends_in_exit = points.reaches_end && view->fate == HL_FATE_EXITED;
	points.times.before_clean_up = points.times.count;
	return points;
}

static size_t point_of_change(const struct points *points, size_t change)
{
	size_t low = 0, high = points->times.count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		if (points->change_end[middle] > change)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Adds the site's live bytes at each point. */
static void add_series(const struct finder *finder, size_t site, int64_t *series)
{
	const struct points *points = &finder->points;
	int64_t steps[HL_TREND_MOST_POINTS + 1], live = 0;

	memset(steps, 0, (points->times.count + 1) * sizeof *steps);
	for (uint32_t link = finder->last_change[site]; link; link = finder->change_before[link - 1]) {
		int64_t *step = &steps[point_of_change(points, link - 1)];
		*step = hl_sum(*step,
		               finder->history->changes.items[link - 1].site.costs.of[HL_COST_LEAKED_BYTES]);
	}
	for (size_t i = 0; i < points->times.count; i++) {
		live = points->change_end[i] == SIZE_MAX
		               ? hl_details_site(finder->details, site)->costs.of[HL_COST_LEAKED_BYTES]
		               : hl_sum(live, steps[i]);
		series[i] = hl_sum(series[i], live);
	}
}

/* Whether Python's import system comes between the blamed line and the allocation, or is that line. A module
 * is loaded once, so however long that takes, it is no leak. */
static bool is_part_of_import(const struct hl_stacks *stacks, uint32_t node, uint32_t blamed)
{
	for (; node; node = node == blamed ? 0 : hl_stacks_node(stacks, node)->parent) {
		const char *file = hl_stacks_innermost(stacks, node)->file;
		if (file && hl_starts_with(file, "<frozen importlib."))
			return true;
	}
	return false;
}

static void link_up(struct finder *finder, const struct hl_stacks *stacks, bool is_mapping, bool by_stack)
{
	const struct hl_details *details = finder->details;
	const struct hl_history *history = finder->history;
	struct hl_blame *blame = hl_blame_new(stacks, details);

	finder->group_count = by_stack ? details->sites.count : hl_blame_place_count(blame);
	finder->groups = hl_alloc(finder->group_count, sizeof *finder->groups);
	finder->site_before = hl_alloc(details->sites.count, sizeof(uint32_t));
	finder->is_import = hl_alloc(details->sites.count, sizeof(bool));
	finder->last_change = hl_alloc(details->sites.count, sizeof(uint32_t));
	finder->change_before = hl_alloc(history->changes.count, sizeof(uint32_t));
	for (size_t i = 0; i < details->sites.count; i++) {
		struct group *group = &finder->groups[by_stack ? i : hl_blame_place_of(blame, i)];
		finder->site_before[i] = group->last_site;
		group->last_site = (uint32_t)i + 1;
		finder->is_import[i] =
			stacks->has_python && is_part_of_import(stacks, hl_details_site(details, i)->node,
		                                                hl_blame_node_of(blame, i));
	}
	for (size_t i = 0; i < history->changes.count; i++) {
		const struct hl_change *change = &history->changes.items[i];
		uint32_t id = change->is_mapping == is_mapping
		                      ? hl_set_find(&details->sites, &change->site.node)
		                      : 0;
		if (!id || !change->site.costs.of[HL_COST_LEAKED_BYTES])
			continue;
		finder->change_before[i] = finder->last_change[id - 1];
		finder->last_change[id - 1] = (uint32_t)i + 1;
		finder->groups[by_stack ? id - 1 : hl_blame_place_of(blame, id - 1)].change_count++;
	}
	hl_blame_free(blame);
}

static void add_site(const struct finder *finder, size_t site, struct hl_trend trend, const int64_t *series)
{
	double gain = (double)series[trend.to] - (double)series[trend.from];
	double rate = trend.seconds > 0 ? gain * HL_RATE_SECONDS / trend.seconds : 0;
	struct hl_costs costs = { 0 };

	costs.of[HL_COST_RATE] = (int64_t)MAX(MIN(rate, 1e18), -1e18);
	costs.of[HL_COST_LEAKED_BYTES] = MAX(series[trend.to], series[finder->points.times.count - 1]);
	if (!hl_costs_are_zero(&costs))
		hl_details_add(finder->found[trend.kind], hl_details_site(finder->details, site)->node,
		               &costs);
}

/* Whether the place as a whole ever gained a quarter of what one of its stacks did. If not, that stack only
 * takes over what the others give up, as in a full cache that is filled in two ways. */
static bool shows_in_place(const int64_t *place, const int64_t *stack, struct hl_trend trend)
{
	double lowest = (double)place[trend.from], gain = 0;

	for (size_t i = trend.from; i <= trend.to; i++) {
		lowest = MIN(lowest, (double)place[i]);
		gain = MAX(gain, (double)place[i] - lowest);
	}
	return gain >= ((double)stack[trend.to] - (double)stack[trend.from]) / 4;
}

/* Judges the group's sites that are part of an import, or else the others. A stack that leaks may share its
 * place with a restless buffer, so it gets a look of its own. */
static void judge(const struct finder *finder, const struct group *group, bool of_import)
{
	const struct hl_trend_times *times = &finder->points.times;
	int64_t place[HL_TREND_MOST_POINTS] = { 0 };
	size_t count = 0;

	for (uint32_t link = group->last_site; link; link = finder->site_before[link - 1]) {
		if (finder->is_import[link - 1] == of_import) {
			add_series(finder, link - 1, place);
			count++;
		}
	}
	if (!count)
		return;

	struct hl_trend trend = hl_trend_of(times, place);
	if (of_import && trend.kind < HL_TREND_LEVELLED)
		trend.kind = HL_TREND_LEVELLED;
	for (uint32_t link = group->last_site; link; link = finder->site_before[link - 1]) {
		if (finder->is_import[link - 1] != of_import)
			continue;
		int64_t stack[HL_TREND_MOST_POINTS] = { 0 };
		add_series(finder, link - 1, stack);
		struct hl_trend own = count > 1 && !of_import && trend.kind != HL_TREND_GROWING
		                              ? hl_trend_of(times, stack)
		                              : trend;
		if (hl_trend_has_rate(own.kind) && own.kind < trend.kind && shows_in_place(place, stack, own))
			add_site(finder, link - 1, own, stack);
		else if (trend.kind != HL_TREND_NONE)
			add_site(finder, link - 1, trend, stack);
	}
}

/* While the program frees everything else, a leak rests. The heap tells when, for the mappings too. */
static void find_clean_up(struct finder *finder)
{
	struct hl_trend_times *times = &finder->points.times;
	int64_t series[HL_TREND_MOST_POINTS] = { 0 };

	for (size_t i = 0; times->ends_in_exit && i < finder->details->sites.count; i++)
		add_series(finder, i, series);
	times->before_clean_up = MIN(times->before_clean_up, hl_trend_before_clean_up(times, series));
}

static void find(struct finder *finder, const struct hl_stacks *stacks, bool is_mapping, bool by_stack)
{
	link_up(finder, stacks, is_mapping, by_stack);
	find_clean_up(finder);
	for (size_t i = 0; i < finder->group_count; i++) {
		for (int of_import = 0; finder->groups[i].change_count && of_import <= 1; of_import++)
			judge(finder, &finder->groups[i], of_import);
		hl_progress("Looking for growth", i, finder->group_count);
	}
	free(finder->groups);
	free(finder->site_before);
	free(finder->is_import);
	free(finder->last_change);
	free(finder->change_before);
}

void hl_growth_find(const struct hl_stacks *stacks, struct hl_process *view, const struct hl_when stretch[2],
                    bool by_stack)
{
	struct hl_details *details = view->details;
	struct hl_growth *growth = &details->growth;
	struct finder finder = { details, &details->history, .points = choose_points(view, stretch) };
	const struct points *points = &finder.points;

	*growth = (struct hl_growth){ .from_ns = points->from_ns,
		                      .to_ns = points->to_ns,
		                      .points = points->times.count };
	if (points->last_since_ns > points->from_ns &&
	    points->to_ns - points->last_since_ns > (points->to_ns - points->from_ns) / 10)
		growth->rest_ns = points->last_since_ns;
	growth->may_have_rested =
		points->reaches_end &&
		(view->fate == HL_FATE_KILLED || view->fate == HL_FATE_UNKNOWN || view->profile.stale);
	for (int kind = 0; kind < HL_TREND_NONE; kind++) {
		finder.found[kind] = growth->sites[kind] = hl_details_new();
		finder.found[kind]->is_sampled = details->is_sampled;
	}
	if (growth->points < HL_TREND_FEWEST_POINTS)
		return;
	find(&finder, stacks, false, by_stack);
	if (!details->mappings)
		return;
	finder.details = details->mappings;
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		finder.found[kind] = hl_details_part(&growth->sites[kind]->mappings);
	find(&finder, stacks, true, by_stack);
}
