#include "report/formats/heaptrack/event_sums.h"

#include "report/model/profile/data.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_POINTS = 1024, MOST_MOMENTS = 64, FEWEST_MOMENTS = 8, ROOM_FOR_STATES = 1 << 22 };

void hl_event_sums_free(struct hl_event_sums *sums)
{
	for (size_t i = 0; i < sums->moments.count; i++)
		free(sums->moments.items[i].states.items);
	free(sums->moments.items);
	free(sums->points.items);
	free(sums->changed.items);
	free(sums->sites.items);
}

uint32_t hl_event_sums_add_site(struct hl_event_sums *sums)
{
	HL_PUSH(sums->sites, { .epoch = sums->epoch });
	return (uint32_t)sums->sites.count;
}

void hl_event_sums_note_change(struct hl_event_sums *sums, uint32_t site)
{
	sums->sites.items[site - 1].has_changed = true;
	HL_PUSH(sums->changed, site);
}

void hl_event_sums_sample_rss(struct hl_event_sums *sums, int64_t bytes)
{
	sums->rss_bytes = bytes;
	sums->peak_rss_bytes = MAX(sums->peak_rss_bytes, bytes);
	sums->rss_since_point = MAX(sums->rss_since_point, bytes);
}

/* Merges each two points of the timeline into one. */
static void halve_points(struct hl_event_sums *sums)
{
	struct hl_point *points = sums->points.items;

	sums->points.count /= 2;
	for (size_t i = 0; i < sums->points.count; i++) {
		struct hl_point first = points[2 * i], second = points[2 * i + 1];
		second.heap_max_bytes = MAX(first.heap_max_bytes, second.heap_max_bytes);
		second.rss_max_bytes = MAX(first.rss_max_bytes, second.rss_max_bytes);
		points[i] = second;
	}
	sums->point_interval_ns = sums->time_ns / sums->points.count;
}

static void add_point(struct hl_event_sums *sums)
{
	if (sums->points.count == MOST_POINTS)
		halve_points(sums);
	HL_PUSH(sums->points, { .time_ns = sums->time_ns,
	                        .heap_max_bytes = (uint64_t)sums->highest_since_point,
	                        .heap_bytes = (uint64_t)sums->live_bytes,
	                        .mapped_max_bytes = -1,
	                        .rss_max_bytes = sums->rss_since_point ? sums->rss_since_point : -1,
	                        .virtual_max_bytes = -1,
	                        .allocs = sums->allocs,
	                        .frees = sums->frees });
	sums->highest_since_point = sums->live_bytes;
	sums->rss_since_point = 0;
}

/* Removes a moment. Its successor takes over the states of the sites that it lacks. */
static void merge_into_next(struct hl_event_sums *sums, size_t index)
{
	struct hl_event_sums_moment *old = &sums->moments.items[index], *next = old + 1;
	struct hl_event_sums_moment merged = { .time_ns = next->time_ns, .since_ns = next->since_ns };
	size_t copied = 0;

	for (size_t i = 0; i < old->states.count; i++) {
		uint32_t site = old->states.items[i].site;
		for (; copied < next->states.count && next->states.items[copied].site < site; copied++)
			HL_PUSH(merged.states, next->states.items[copied]);
		if (copied < next->states.count && next->states.items[copied].site == site)
			sums->state_count--;
		else
			HL_PUSH(merged.states, old->states.items[i]);
	}
	for (; copied < next->states.count; copied++)
		HL_PUSH(merged.states, next->states.items[copied]);
	free(old->states.items);
	free(next->states.items);
	*next = merged;
	memmove(old, next, (--sums->moments.count - index) * sizeof *old);
}

/* The moment whose removal leaves the shortest gap between its neighbours. */
static size_t cheapest_to_remove(const struct hl_event_sums *sums)
{
	const struct hl_event_sums_moment *moments = sums->moments.items;
	uint64_t least_ns = UINT64_MAX;
	size_t least = 0;

	for (size_t i = 0; i + 1 < sums->moments.count; i++) {
		uint64_t gap_ns = moments[i + 1].since_ns - (i ? moments[i - 1].time_ns : 0);
		if (gap_ns < least_ns) {
			least_ns = gap_ns;
			least = i;
		}
	}
	return least;
}

static int by_number(const void *left, const void *right)
{
	return HL_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_moment(struct hl_event_sums *sums)
{
	struct hl_event_sums_moment moment = { .time_ns = sums->time_ns, .since_ns = sums->quiet_since_ns };

	HL_SORT(sums->changed, by_number);
	for (size_t i = 0; i < sums->changed.count; i++) {
		struct hl_event_sums_site *site = &sums->sites.items[sums->changed.items[i] - 1];
		site->has_changed = false;
		HL_PUSH(moment.states, { sums->changed.items[i], site->now });
	}
	sums->changed.count = 0;
	sums->state_count += moment.states.count;
	HL_PUSH(sums->moments, moment);
	while (sums->moments.count > (sums->state_count > ROOM_FOR_STATES ? FEWEST_MOMENTS : MOST_MOMENTS))
		merge_into_next(sums, cheapest_to_remove(sums));
}

static void date_events(struct hl_event_sums *sums, uint64_t time_ns)
{
	sums->time_ns = time_ns;
	if (sums->events_at_tick != sums->allocs + sums->frees)
		sums->quiet_since_ns = time_ns;
	if (sums->epoch_at_tick != sums->epoch)
		sums->peak_time_ns = time_ns;
	sums->events_at_tick = sums->allocs + sums->frees;
	sums->epoch_at_tick = sums->epoch;
}

void hl_event_sums_tick(struct hl_event_sums *sums, uint64_t time_ns)
{
	struct hl_event_sums_moment *last =
		sums->moments.count ? &sums->moments.items[sums->moments.count - 1] : NULL;

	if (time_ns <= sums->time_ns)
		return;
	date_events(sums, time_ns);
	if (!sums->points.count ||
	    time_ns - sums->points.items[sums->points.count - 1].time_ns >= sums->point_interval_ns)
		add_point(sums);
	if (last && !sums->changed.count)
		last->time_ns = time_ns;
	else if (!last || time_ns - last->time_ns >= time_ns / MOST_MOMENTS)
		add_moment(sums);
}

void hl_event_sums_finish(struct hl_event_sums *sums, uint64_t time_ns)
{
	date_events(sums, time_ns);
	add_point(sums);
}

static struct hl_costs costs_of(const struct hl_event_sums_counts *counts)
{
	return (struct hl_costs){ { [HL_COST_ALLOCS] = counts->allocs,
		                    [HL_COST_ALLOCATED_BYTES] = counts->allocated_bytes,
		                    [HL_COST_REQUESTED_BYTES] = counts->allocated_bytes,
		                    [HL_COST_TEMPORARY] = counts->temporary,
		                    [HL_COST_LIVE_BYTES] = counts->live_bytes,
		                    [HL_COST_LIVE_BLOCKS] = counts->live_blocks } };
}

struct hl_costs hl_event_sums_costs(const struct hl_event_sums *sums, uint32_t id)
{
	const struct hl_event_sums_site *site = &sums->sites.items[id - 1];
	struct hl_costs costs = costs_of(&site->now);
	bool is_saved = site->epoch == sums->epoch;

	costs.of[HL_COST_HELD_BYTES] = is_saved ? site->peak_bytes : site->now.live_bytes;
	costs.of[HL_COST_HELD_BLOCKS] = is_saved ? site->peak_blocks : site->now.live_blocks;
	return costs;
}

struct hl_history hl_event_sums_history(const struct hl_event_sums *sums, const uint32_t *nodes)
{
	struct hl_history history = { .quiet_since_ns = sums->quiet_since_ns };
	struct hl_costs *before = hl_alloc(sums->sites.count + 1, sizeof *before);

	for (size_t m = 0; m < sums->moments.count; m++) {
		const struct hl_event_sums_moment *moment = &sums->moments.items[m];
		for (size_t i = 0; i < moment->states.count; i++) {
			uint32_t site = moment->states.items[i].site;
			struct hl_costs now = costs_of(&moment->states.items[i].counts);
			struct hl_change change = { { .node = nodes[site], .costs = now },
				                    .domain = HL_DOMAIN_COUNT };
			hl_costs_subtract(&change.site.costs, &before[site]);
			before[site] = now;
			HL_PUSH(history.changes, change);
		}
		HL_PUSH(history.moments, { .time_ns = moment->time_ns,
		                           .since_ns = moment->since_ns,
		                           .change_end = history.changes.count });
	}
	free(before);
	return history;
}
