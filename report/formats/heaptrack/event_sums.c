#include "report/formats/heaptrack/event_sums.h"

#include "report/model/python.h"

#include <string.h>
#include <sys/param.h>

enum { MOST_POINTS = 1024, MOST_MOMENTS = 64, FEWEST_MOMENTS = 8, ROOM_FOR_STATES = 1 << 22 };

void hl_event_sums_free(struct hl_event_sums *tally)
{
	for (size_t i = 0; i < tally->moments.count; i++)
		free(tally->moments.items[i].states.items);
	free(tally->moments.items);
	free(tally->points.items);
	free(tally->changed.items);
	free(tally->sites.items);
}

uint32_t hl_event_sums_add_site(struct hl_event_sums *tally)
{
	HL_PUSH(tally->sites, { .epoch = tally->epoch });
	return (uint32_t)tally->sites.count;
}

void hl_event_sums_note_change(struct hl_event_sums *tally, uint32_t site)
{
	tally->sites.items[site - 1].has_changed = true;
	HL_PUSH(tally->changed, site);
}

void hl_event_sums_sample_rss(struct hl_event_sums *tally, int64_t bytes)
{
	tally->rss_bytes = bytes;
	tally->peak_rss_bytes = MAX(tally->peak_rss_bytes, bytes);
	tally->rss_since_point = MAX(tally->rss_since_point, bytes);
}

static void halve_points(struct hl_event_sums *tally)
{
	struct hl_point *points = tally->points.items;

	tally->points.count /= 2;
	for (size_t i = 0; i < tally->points.count; i++) {
		struct hl_point first = points[2 * i], second = points[2 * i + 1];
		second.heap_max_bytes = MAX(first.heap_max_bytes, second.heap_max_bytes);
		second.rss_max_bytes = MAX(first.rss_max_bytes, second.rss_max_bytes);
		points[i] = second;
	}
	tally->point_interval_ns = tally->time_ns / tally->points.count;
}

static void add_point(struct hl_event_sums *tally)
{
	if (tally->points.count == MOST_POINTS)
		halve_points(tally);
	HL_PUSH(tally->points, { .time_ns = tally->time_ns,
	                         .heap_max_bytes = (uint64_t)tally->highest_since_point,
	                         .heap_bytes = (uint64_t)tally->live_bytes,
	                         .mapped_max_bytes = -1,
	                         .rss_max_bytes = tally->rss_since_point ? tally->rss_since_point : -1,
	                         .virtual_max_bytes = -1,
	                         .allocs = tally->allocs,
	                         .frees = tally->frees });
	tally->highest_since_point = tally->live_bytes;
	tally->rss_since_point = 0;
}

static void merge_into_next(struct hl_event_sums *tally, size_t index)
{
	struct hl_event_sums_moment *old = &tally->moments.items[index], *next = old + 1;
	struct hl_event_sums_moment merged = { .time_ns = next->time_ns, .since_ns = next->since_ns };
	size_t taken = 0;

	for (size_t i = 0; i < old->states.count; i++) {
		uint32_t site = old->states.items[i].site;
		for (; taken < next->states.count && next->states.items[taken].site < site; taken++)
			HL_PUSH(merged.states, next->states.items[taken]);
		if (taken < next->states.count && next->states.items[taken].site == site)
			tally->state_count--;
		else
			HL_PUSH(merged.states, old->states.items[i]);
	}
	for (; taken < next->states.count; taken++)
		HL_PUSH(merged.states, next->states.items[taken]);
	free(old->states.items);
	free(next->states.items);
	*next = merged;
	memmove(old, next, (--tally->moments.count - index) * sizeof *old);
}

/* The one that leaves the smallest gap. */
static size_t least_missed(const struct hl_event_sums *tally)
{
	const struct hl_event_sums_moment *moments = tally->moments.items;
	uint64_t least_ns = UINT64_MAX;
	size_t least = 0;

	for (size_t i = 0; i + 1 < tally->moments.count; i++) {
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

static void add_moment(struct hl_event_sums *tally)
{
	struct hl_event_sums_moment moment = { .time_ns = tally->time_ns, .since_ns = tally->quiet_since_ns };

	HL_SORT(tally->changed, by_number);
	for (size_t i = 0; i < tally->changed.count; i++) {
		struct hl_event_sums_site *site = &tally->sites.items[tally->changed.items[i] - 1];
		site->has_changed = false;
		HL_PUSH(moment.states, { tally->changed.items[i], site->now });
	}
	tally->changed.count = 0;
	tally->state_count += moment.states.count;
	HL_PUSH(tally->moments, moment);
	while (tally->moments.count > (tally->state_count > ROOM_FOR_STATES ? FEWEST_MOMENTS : MOST_MOMENTS))
		merge_into_next(tally, least_missed(tally));
}

static void date_events(struct hl_event_sums *tally, uint64_t time_ns)
{
	tally->time_ns = time_ns;
	if (tally->events_at_tick != tally->allocs + tally->frees)
		tally->quiet_since_ns = time_ns;
	if (tally->epoch_at_tick != tally->epoch)
		tally->peak_time_ns = time_ns;
	tally->events_at_tick = tally->allocs + tally->frees;
	tally->epoch_at_tick = tally->epoch;
}

void hl_event_sums_tick(struct hl_event_sums *tally, uint64_t time_ns)
{
	struct hl_event_sums_moment *last =
		tally->moments.count ? &tally->moments.items[tally->moments.count - 1] : NULL;

	if (time_ns <= tally->time_ns)
		return;
	date_events(tally, time_ns);
	if (!tally->points.count ||
	    time_ns - tally->points.items[tally->points.count - 1].time_ns >= tally->point_interval_ns)
		add_point(tally);
	if (last && !tally->changed.count)
		last->time_ns = time_ns;
	else if (!last || time_ns - last->time_ns >= time_ns / MOST_MOMENTS)
		add_moment(tally);
}

void hl_event_sums_finish(struct hl_event_sums *tally, uint64_t time_ns)
{
	date_events(tally, time_ns);
	add_point(tally);
}

static struct hl_costs costs_of(const struct hl_event_sums_counts *counts)
{
	return (struct hl_costs){ { [HL_COST_ALLOCS] = counts->allocs,
		                    [HL_COST_ALLOCATED_BYTES] = counts->allocated_bytes,
		                    [HL_COST_REQUESTED_BYTES] = counts->allocated_bytes,
		                    [HL_COST_TEMPORARY] = counts->temporary,
		                    [HL_COST_LEAKED_BYTES] = counts->live_bytes,
		                    [HL_COST_LEAKED_BLOCKS] = counts->live_blocks } };
}

struct hl_costs hl_event_sums_costs(const struct hl_event_sums *tally, uint32_t id)
{
	const struct hl_event_sums_site *site = &tally->sites.items[id - 1];
	struct hl_costs costs = costs_of(&site->now);
	bool is_saved = site->epoch == tally->epoch;

	costs.of[HL_COST_PEAK_BYTES] = is_saved ? site->peak_bytes : site->now.live_bytes;
	costs.of[HL_COST_PEAK_BLOCKS] = is_saved ? site->peak_blocks : site->now.live_blocks;
	return costs;
}

struct hl_history hl_event_sums_history(const struct hl_event_sums *tally, const uint32_t *nodes)
{
	struct hl_history history = { .quiet_since_ns = tally->quiet_since_ns };
	struct hl_costs *before = hl_alloc(tally->sites.count + 1, sizeof *before);

	for (size_t m = 0; m < tally->moments.count; m++) {
		const struct hl_event_sums_moment *moment = &tally->moments.items[m];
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
