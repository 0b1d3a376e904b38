#include "report/analyse/growth.h"

#include "report/analyse/blame.h"
#include "report/analyse/moment.h"
#include "report/analyse/trend.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_POINTS = 128 };

/* The times of a series: some of the start, the moments and the end. */
struct points {
	size_t count;
	uint64_t time_ns[MOST_POINTS];
	size_t change_end[MOST_POINTS]; /* SIZE_MAX for the end of the run */
	bool has_teardown;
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
	uint32_t *last_change;   /* by site */
	uint32_t *change_before; /* of the same site */
	struct group *groups;
	size_t group_count;
	struct hl_details *found[HL_TREND_NONE];
};

/* A point is dated by when the heap came to be so: a rest before it would water the rates down. */
static void add_point(struct points *points, uint64_t since_ns, size_t change_end)
{
	uint64_t before_ns = points->count ? points->time_ns[points->count - 1] : since_ns;

	points->time_ns[points->count] = MAX(since_ns, before_ns);
	points->change_end[points->count++] = change_end;
}

static struct points choose_points(const struct hl_process *view, const struct hl_when stretch[2])
{
	const struct hl_history *history = &view->details->history;
	struct hl_instant from = { 0 }, to = hl_moment_find(view, stretch[1]);
	struct points points = { 0 };
	size_t first = 0, end = history->moments.count;

	if (stretch[0].kind)
		from = hl_moment_find(view, stretch[0]);
	while (first < end && history->moments.items[first].time_ns < from.time_ns)
		first++;
	while (end > first && history->moments.items[end - 1].time_ns > to.time_ns)
		end--;
	if (!from.time_ns && !view->profile.inherited_bytes)
		add_point(&points, 0, 0);
	for (size_t i = first; i < end; i += (end - first) / (MOST_POINTS - 2) + 1)
		add_point(&points, history->moments.items[i].since_ns, history->moments.items[i].change_end);
	if (to.is_end && !history->is_cut)
		add_point(&points, to.since_ns, SIZE_MAX);
	points.has_teardown = to.is_end && view->fate == HL_FATE_EXITED;
	return points;
}

static size_t point_of_change(const struct points *points, size_t change)
{
	size_t low = 0, high = points->count;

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
	int64_t steps[MOST_POINTS + 1], live = 0;

	memset(steps, 0, (points->count + 1) * sizeof *steps);
	for (uint32_t link = finder->last_change[site]; link; link = finder->change_before[link - 1]) {
		int64_t *step = &steps[point_of_change(points, link - 1)];
		*step = hl_sum(*step,
		               finder->history->changes.items[link - 1].site.costs.of[HL_COST_LEAKED_BYTES]);
	}
	for (size_t i = 0; i < points->count; i++) {
		live = points->change_end[i] == SIZE_MAX
		               ? hl_details_site(finder->details, site)->costs.of[HL_COST_LEAKED_BYTES]
		               : hl_sum(live, steps[i]);
		series[i] = hl_sum(series[i], live);
	}
}

static void link_up(struct finder *finder, const struct hl_stacks *stacks, bool is_mapping, bool by_stack)
{
	const struct hl_details *details = finder->details;
	const struct hl_history *history = finder->history;
	struct hl_blame *blame = hl_blame_new(stacks, details);

	finder->group_count = by_stack ? details->sites.count : hl_blame_place_count(blame);
	finder->groups = hl_alloc(finder->group_count, sizeof *finder->groups);
	finder->site_before = hl_alloc(details->sites.count, sizeof(uint32_t));
	finder->last_change = hl_alloc(details->sites.count, sizeof(uint32_t));
	finder->change_before = hl_alloc(history->changes.count, sizeof(uint32_t));
	for (size_t i = 0; i < details->sites.count; i++) {
		struct group *group = &finder->groups[by_stack ? i : hl_blame_place_of(blame, i)];
		finder->site_before[i] = group->last_site;
		group->last_site = (uint32_t)i + 1;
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

static void add_site(const struct finder *finder, size_t site, struct hl_trend trend, size_t count)
{
	double seconds =
		(double)(finder->points.time_ns[trend.to] - finder->points.time_ns[trend.from]) / 1e9;
	int64_t series[MOST_POINTS] = { 0 };
	struct hl_costs costs = { 0 };

	add_series(finder, site, series);
	double rate = seconds > 0 ? (double)hl_sum(series[trend.to], -series[trend.from]) * HL_RATE_SECONDS /
	                                    seconds
	                          : 0;
	costs.of[HL_COST_RATE] = (int64_t)MAX(MIN(rate, 1e18), -1e18);
	costs.of[HL_COST_LEAKED_BYTES] = series[count - 1];
	if (!hl_costs_are_zero(&costs))
		hl_details_add(finder->found[trend.kind], hl_details_site(finder->details, site)->node,
		               &costs);
}

/* Of the sites from `link` on, or of that one alone. It lowers *count by their own teardown. */
static struct hl_trend trend_of(const struct finder *finder, uint32_t link, bool is_alone, size_t *count)
{
	int64_t series[MOST_POINTS] = { 0 };

	for (; link; link = is_alone ? 0 : finder->site_before[link - 1])
		add_series(finder, link - 1, series);
	if (finder->points.has_teardown)
		*count = MIN(*count, hl_trend_before_teardown(series, finder->points.count));
	return *count && series[*count - 1] > 0 ? hl_trend_of(series, *count)
	                                        : (struct hl_trend){ .kind = HL_TREND_NONE };
}

/* A stack that leaks may share its place with a restless buffer, so it gets a look of its own. */
static void judge(const struct finder *finder, const struct group *group, size_t all_points)
{
	size_t count = all_points;
	struct hl_trend trend = trend_of(finder, group->last_site, false, &count);

	for (uint32_t link = group->last_site; link; link = finder->site_before[link - 1]) {
		size_t own_count = all_points;
		struct hl_trend own =
			trend.kind == HL_TREND_GROWING ? trend : trend_of(finder, link, true, &own_count);
		if (trend.kind != HL_TREND_GROWING && own.kind == HL_TREND_GROWING)
			add_site(finder, link - 1, own, own_count);
		else if (trend.kind != HL_TREND_NONE)
			add_site(finder, link - 1, trend, count);
	}
}

/* While the program frees everything else, a leak rests. */
static size_t points_before_teardown(const struct finder *finder)
{
	int64_t series[MOST_POINTS] = { 0 };

	if (!finder->points.has_teardown)
		return finder->points.count;
	for (size_t i = 0; i < finder->details->sites.count; i++)
		add_series(finder, i, series);
	return hl_trend_before_teardown(series, finder->points.count);
}

static void find(struct finder *finder)
{
	size_t count = points_before_teardown(finder);

	for (size_t i = 0; i < finder->group_count; i++) {
		if (finder->groups[i].change_count)
			judge(finder, &finder->groups[i], count);
		hl_progress("Looking for growth", i, finder->group_count);
	}
	free(finder->groups);
	free(finder->site_before);
	free(finder->last_change);
	free(finder->change_before);
}

void hl_growth_find(const struct hl_stacks *stacks, struct hl_process *view, const struct hl_when stretch[2],
                    bool by_stack)
{
	struct hl_details *details = view->details;
	struct hl_growth *growth = &details->growth;
	struct finder finder = { details, &details->history, .points = choose_points(view, stretch) };

	*growth = (struct hl_growth){ .from_ns = finder.points.time_ns[0],
		                      .to_ns = finder.points.time_ns[MAX(finder.points.count, 1U) - 1],
		                      .points = finder.points.count };
	for (int kind = 0; kind < HL_TREND_NONE; kind++) {
		finder.found[kind] = growth->sites[kind] = hl_details_new();
		finder.found[kind]->is_sampled = details->is_sampled;
	}
	link_up(&finder, stacks, false, by_stack);
	find(&finder);
	if (!details->mappings)
		return;
	finder.details = details->mappings;
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		finder.found[kind] = hl_details_part(&growth->sites[kind]->mappings);
	link_up(&finder, stacks, true, by_stack);
	find(&finder);
}
