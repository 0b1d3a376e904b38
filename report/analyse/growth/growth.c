#include "report/analyse/growth/growth.h"

#include "common/sys/strbuf.h"
#include "report/analyse/blame/blame.h"
#include "report/analyse/growth/window.h"
#include "report/model/unseen.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

#include <string.h>
#include <sys/param.h>

/* However long Python takes over its imports, a module is loaded once, so they are no leak. Only after this
 * many seconds may they be something else: a program that loads modules again and again. */
enum { LONGEST_IMPORT_S = 60 };

/* What lies between a site's blamed line and its allocation. */
enum path { PLAIN, SHORTENED, THROUGH_IMPORT };

/* The sites of one blamed line, or a single site. Sites and changes are in linked lists, newest first, where
 * a link is an index + 1. */
struct group {
	uint32_t last_site, change_count;
};

struct site_links {
	uint32_t site_before; /* in its group */
	uint32_t last_change;
	enum path path;
	bool is_python_import;
};

struct finder {
	const struct hl_site_table *table; /* of the space that is being looked at */
	const struct hl_history *history;
	struct hl_window window;
	struct site_links *sites;
	uint32_t *change_before; /* of the same site */
	struct group *groups;
	size_t group_count;
	struct hl_growth *growth; /* the result */
};

/* Adds the site's live bytes at each point. */
static void add_series(const struct finder *finder, size_t site, int64_t *series)
{
	const struct hl_window *window = &finder->window;
	int64_t steps[HL_TREND_MOST_POINTS + 1], live = 0;

	memset(steps, 0, (window->times.count + 1) * sizeof *steps);
	for (uint32_t link = finder->sites[site].last_change; link; link = finder->change_before[link - 1]) {
		int64_t *step = &steps[hl_window_point_of(window, link - 1)];
		*step = hl_sum(*step,
		               finder->history->changes.items[link - 1].site.costs.of[HL_COST_LIVE_BYTES]);
	}
	for (size_t i = 0; i < window->times.count; i++) {
		live = window->change_end[i] == SIZE_MAX
		               ? hl_sites_at(finder->table, site)->costs.of[HL_COST_LIVE_BYTES]
		               : hl_sum(live, steps[i]);
		series[i] = hl_sum(series[i], live);
	}
}

static enum path path_of(const struct hl_stacks *stacks, uint32_t node, uint32_t blamed)
{
	enum path path = PLAIN;

	for (; node; node = node == blamed ? 0 : hl_stacks_node(stacks, node)->parent) {
		const struct hl_frame *frame = hl_stacks_innermost(stacks, node);
		if (frame->file && hl_starts_with(frame->file, "<frozen importlib."))
			return THROUGH_IMPORT;
		if (frame->marker == HL_MARKER_GAP)
			path = SHORTENED;
	}
	return path;
}

/* A large Python import has so many stacks that the later ones are shortened, and lose importlib's frames.
 * A shortened stack counts as an import if its blamed line has a stack that is one. */
static void mark_imports(struct finder *finder, const struct hl_stacks *stacks, struct hl_blame *blame)
{
	size_t count = finder->table->sites.count;
	bool *line_imports = hl_alloc(hl_blame_line_count(blame), sizeof *line_imports);

	for (size_t i = 0; i < count; i++) {
		finder->sites[i].path =
			path_of(stacks, hl_sites_at(finder->table, i)->node, hl_blame_node_of(blame, i));
		line_imports[hl_blame_line_of(blame, i)] |= finder->sites[i].path == THROUGH_IMPORT;
	}
	for (size_t i = 0; i < count; i++)
		finder->sites[i].is_python_import =
			finder->sites[i].path != PLAIN && line_imports[hl_blame_line_of(blame, i)];
	free(line_imports);
}

static void link_sites_and_changes(struct finder *finder, const struct hl_stacks *stacks, bool by_stack)
{
	const struct hl_site_table *table = finder->table;
	const struct hl_history *history = finder->history;
	struct hl_blame *blame = hl_blame_new(stacks, table);

	finder->group_count = by_stack ? table->sites.count : hl_blame_line_count(blame);
	finder->groups = hl_alloc(finder->group_count, sizeof *finder->groups);
	finder->sites = hl_alloc(table->sites.count, sizeof *finder->sites);
	finder->change_before = hl_alloc(history->changes.count, sizeof(uint32_t));
	for (size_t i = 0; i < table->sites.count; i++) {
		struct group *group = &finder->groups[by_stack ? i : hl_blame_line_of(blame, i)];
		finder->sites[i].site_before = group->last_site;
		group->last_site = (uint32_t)i + 1;
	}
	for (size_t i = 0; i < history->changes.count; i++) {
		const struct hl_change *change = &history->changes.items[i];
		uint32_t id = hl_sites_find_change(table, change);
		if (!id || !change->site.costs.of[HL_COST_LIVE_BYTES])
			continue;
		finder->change_before[i] = finder->sites[id - 1].last_change;
		finder->sites[id - 1].last_change = (uint32_t)i + 1;
		finder->groups[by_stack ? id - 1 : hl_blame_line_of(blame, id - 1)].change_count++;
	}
	if (stacks->has_python)
		mark_imports(finder, stacks, blame);
	hl_blame_free(blame);
}

static double gain_of(const int64_t *series, struct hl_trend trend)
{
	return (double)series[trend.to] - (double)series[trend.from];
}

static void add_site(const struct finder *finder, size_t site, struct hl_trend trend, const int64_t *series)
{
	double rate = trend.seconds > 0 ? gain_of(series, trend) * HL_GROWTH_PERIOD_S / trend.seconds : 0;
	const struct hl_site *whole = hl_sites_at(finder->table, site);
	struct hl_costs costs = { 0 };

	int64_t gain = (int64_t)MAX(MIN(rate, 1e18), -1e18);
	costs.of[HL_COST_LIVE_BYTES] = MAX(series[trend.to], series[finder->window.times.count - 1]);
	/* A freed site kept growing after its last moment, so its bytes at the peak are nearer to its
	 * most. */
	if (trend.kind == HL_TREND_FREED)
		costs.of[HL_COST_LIVE_BYTES] =
			MAX(costs.of[HL_COST_LIVE_BYTES], whole->costs.of[HL_COST_HELD_BYTES]);
	if (gain || !hl_costs_are_zero(&costs))
		hl_growth_table_add(&finder->growth->tables[trend.kind][finder->table->space], whole->node,
		                    &costs, gain);
}

/* Whether the blamed line as a whole ever gained a quarter of what one of its stacks did. If not, that stack
 * only takes over what the others give up, as in a full cache that is filled in two ways. */
static bool shows_in_line(const int64_t *line, const int64_t *stack, struct hl_trend trend)
{
	double lowest = (double)line[trend.from], gain = 0;

	for (size_t i = trend.from; i <= trend.to; i++) {
		lowest = MIN(lowest, (double)line[i]);
		gain = MAX(gain, (double)line[i] - lowest);
	}
	return gain >= gain_of(stack, trend) / 4;
}

static struct hl_trend trend_of_import(const struct hl_trend_times *times, const int64_t *series)
{
	struct hl_trend trend = hl_trend_of(times, series);

	if (hl_trend_has_rate(trend.kind) && times->until_s[trend.to] > LONGEST_IMPORT_S)
		trend.kind = HL_TREND_UNCLEAR;
	else if (trend.kind != HL_TREND_NONE)
		trend.kind = HL_TREND_LEVELLED;
	return trend;
}

/* A blamed line's imports are classified apart from its other stacks. A stack that leaks may share its line
 * with a buffer that keeps changing size, so each stack is also tested by itself. */
static void classify_group(const struct finder *finder, const struct group *group)
{
	const struct hl_trend_times *times = &finder->window.times;
	int64_t imports[HL_TREND_MOST_POINTS] = { 0 }, line[HL_TREND_MOST_POINTS] = { 0 };

	for (uint32_t link = group->last_site; link; link = finder->sites[link - 1].site_before)
		add_series(finder, link - 1, finder->sites[link - 1].is_python_import ? imports : line);

	struct hl_trend of_imports = trend_of_import(times, imports), of_line = hl_trend_of(times, line);
	/* An import statement also allocates a little by itself. */
	bool is_all_import = gain_of(imports, of_line) > 16 * MAX(gain_of(line, of_line), 0);
	bool looks_at_stacks =
		of_line.kind != HL_TREND_GROWING && finder->sites[group->last_site - 1].site_before;
	for (uint32_t link = group->last_site; link; link = finder->sites[link - 1].site_before) {
		int64_t stack[HL_TREND_MOST_POINTS] = { 0 };
		struct hl_trend trend = of_line;
		add_series(finder, link - 1, stack);
		if (is_all_import || finder->sites[link - 1].is_python_import) {
			trend = of_imports;
		} else if (looks_at_stacks) {
			struct hl_trend own = hl_trend_of(times, stack);
			if (hl_trend_has_rate(own.kind) && own.kind < trend.kind &&
			    shows_in_line(line, stack, own))
				trend = own;
		}
		if (trend.kind != HL_TREND_NONE)
			add_site(finder, link - 1, trend, stack);
	}
}

/* Finds when Python's imports were 90% done, and when the final clean-up began, during which even a leak
 * stops growing. The heap comes first, and its phases hold for the other spaces too. */
static void find_phases(struct finder *finder)
{
	struct hl_trend_times *times = &finder->window.times;
	int64_t all[HL_TREND_MOST_POINTS] = { 0 }, imports[HL_TREND_MOST_POINTS] = { 0 };
	size_t loaded = 0;

	for (size_t i = 0; i < finder->table->sites.count; i++) {
		if (times->ends_in_exit)
			add_series(finder, i, all);
		if (finder->sites[i].is_python_import)
			add_series(finder, i, imports);
	}
	times->before_clean_up = MIN(times->before_clean_up, hl_trend_before_clean_up(times, all));
	while (imports[loaded] < imports[times->before_clean_up - 1] / 10 * 9 &&
	       loaded + 1 < times->before_clean_up)
		loaded++;
	times->work_start_s = MAX(times->work_start_s, times->since_s[loaded]);
}

static void find(struct finder *finder, const struct hl_stacks *stacks, bool by_stack)
{
	link_sites_and_changes(finder, stacks, by_stack);
	find_phases(finder);
	for (size_t i = 0; i < finder->group_count; i++) {
		if (finder->groups[i].change_count)
			classify_group(finder, &finder->groups[i]);
		hl_progress("Looking for growth", i, finder->group_count);
	}
	free(finder->groups);
	free(finder->sites);
	free(finder->change_before);
}

/* How fast the RSS beyond the heap grows, in bytes per second, or 0. An allocator that fills memory which it
 * has reserved makes no call that heapline sees. */
static double rate_of_unseen(const struct hl_view *view, const struct hl_trend_times *times)
{
	const struct hl_profile_data *data = view->data;
	int64_t beyond_heap[HL_TREND_MOST_POINTS] = { 0 }, latest = 0;

	if (hl_view_is_filtered(view) ||
	    !hl_unseen_is_much(view->unseen.most_bytes - hl_process_pages(view->process),
	                       hl_process_weight(view->process), view->importer))
		return 0;
	for (size_t i = 0, next = 0; i < times->count; beyond_heap[i++] = latest) {
		for (; next < data->timeline.count; next++) {
			const struct hl_point *point = &data->timeline.items[next];
			if ((double)point->time_ns / 1e9 > times->until_s[i])
				break;
			if (point->rss_max_bytes >= 0)
				latest =
					(int64_t)((uint64_t)point->rss_max_bytes -
				                  MIN((uint64_t)point->rss_max_bytes, point->heap_max_bytes));
		}
	}
	struct hl_trend trend = hl_trend_of(times, beyond_heap);
	double gain = gain_of(beyond_heap, trend);
	return hl_trend_has_rate(trend.kind) && gain >= 4 * HL_UNSEEN_NOISE ? gain / trend.seconds : 0;
}

void hl_growth_find(const struct hl_view *view, const struct hl_moment_spec ends[2], bool by_stack,
                    struct hl_growth *growth)
{
	struct finder finder = { .history = &view->data->history,
		                 .window = hl_window_of(view, ends),
		                 .growth = growth };
	const struct hl_window *window = &finder.window;
	enum hl_exit_state state = view->process->exit_state;

	*growth = (struct hl_growth){ .is_known = true,
		                      .from_ns = window->from_ns,
		                      .to_ns = window->to_ns,
		                      .points = window->times.count,
		                      .rest_ns = hl_window_rest_ns(window),
		                      .may_have_rested = window->reaches_end && (state == HL_EXIT_KILLED ||
		                                                                 state == HL_EXIT_UNKNOWN) };
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		finder.table = view->data->tables[space];
		for (int kind = 0; finder.table && kind < HL_TREND_NONE; kind++)
			growth->tables[kind][space].sites = hl_sites_new(space);
		if (!finder.table || growth->points < HL_TREND_FEWEST_POINTS)
			continue;
		find(&finder, view->stacks, by_stack);
		if (space == HL_SPACE_HEAP)
			growth->unseen_bytes_per_s = rate_of_unseen(view, &window->times);
	}
}
