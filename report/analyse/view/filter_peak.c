/* filter_peak.c: the most that the stacks which match a filter held at any time.
 *
 * A profile has each stack's figures only at the process's peak, at its moments and at the end. In between,
 * stacks held no more than they had at the start and allocated since, and no more than the heap less what the
 * other stacks kept throughout. So the result is a pair of bounds. */
#include "report/analyse/view/filter.h"

#include <sys/param.h>

/* From one moment to the next. */
struct interval {
	uint64_t start_ns, end_ns;
	int64_t matching_most; /* the most that the matching and the untested stacks may have held */
	int64_t others_most;   /* the most that the other and the untested stacks may have held */
	int64_t others_least;  /* what the other stacks held throughout */
	int64_t heap_most;     /* by the timeline */
};

/* A stack's bytes, up to the end of the interval at hand. */
struct stack_bytes {
	uint32_t node;
	int64_t live, allocated;
	int64_t fresh; /* allocated in the current interval */
};

struct peak_search {
	struct hl_stack_memo memo;
	struct hl_set stacks;
	int64_t live[HL_MATCH_COUNT];
	HL_ARRAY(struct interval) intervals;
	bool has_threads;
	int64_t seen; /* the most that the matching stacks are known to have held */
};

static void add_interval(struct peak_search *search, uint64_t end_ns, const struct hl_change *changes,
                         size_t start, size_t end)
{
	int64_t most[HL_MATCH_COUNT], *live = search->live, turned_over = 0;

	for (int match = 0; match < HL_MATCH_COUNT; match++)
		most[match] = live[match];
	for (size_t i = start; i < end; i++) {
		const struct hl_change *change = &changes[i];
		if (change->space != HL_SPACE_HEAP)
			continue;
		const int64_t *costs = change->site.costs.of;
		struct stack_bytes *bytes = hl_set_entry(&search->stacks, &change->site.node);
		enum hl_match match = hl_filter_test(&search->memo, change->site.node);
		bytes->live = hl_sum(bytes->live, costs[HL_COST_LIVE_BYTES]);
		bytes->allocated = hl_sum(bytes->allocated, costs[HL_COST_ALLOCATED_BYTES]);
		bytes->fresh = hl_sum(bytes->fresh, costs[HL_COST_ALLOCATED_BYTES]);
		live[match] = hl_sum(live[match], costs[HL_COST_LIVE_BYTES]);
		most[match] = hl_sum(most[match], costs[HL_COST_ALLOCATED_BYTES]);
	}
	/* What a stack has at the end, beyond what it allocated meanwhile, it had all the time. */
	for (size_t i = start; i < end; i++) {
		const struct hl_change *change = &changes[i];
		if (change->space != HL_SPACE_HEAP)
			continue;
		struct stack_bytes *bytes = hl_set_entry(&search->stacks, &change->site.node);
		if (hl_filter_test(&search->memo, bytes->node) == HL_MATCH_NO)
			turned_over = hl_sum(turned_over, MAX(MIN(bytes->live, bytes->fresh), 0));
		bytes->fresh = 0;
	}
	size_t earlier = search->intervals.count;
	HL_PUSH(search->intervals, { .start_ns = earlier ? search->intervals.items[earlier - 1].end_ns : 0,
	                             .end_ns = end_ns,
	                             .matching_most = hl_sum(most[HL_MATCH_YES], most[HL_MATCH_UNTESTED]),
	                             .others_most = hl_sum(most[HL_MATCH_NO], most[HL_MATCH_UNTESTED]),
	                             .others_least = MAX(hl_sum(live[HL_MATCH_NO], -turned_over), 0) });
	/* Other threads go on while a moment is taken, so its figures may never have held together. */
	if (!search->has_threads || end_ns == UINT64_MAX)
		search->seen = MAX(search->seen, live[HL_MATCH_YES]);
}

/* From the last moment to the end. It also raises `seen` to what the sites' totals prove to have been
 * held. */
static void add_last_interval(struct peak_search *search, const struct hl_site_table *heap)
{
	struct hl_change *changes = hl_alloc(heap->sites.count, sizeof *changes);
	int64_t at_peak = 0;

	for (size_t i = 0; i < heap->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(heap, i);
		const struct stack_bytes *bytes = hl_set_entry(&search->stacks, &site->node);
		int64_t *costs = changes[i].site.costs.of;
		changes[i].site = *site;
		if (hl_filter_test(&search->memo, site->node) == HL_MATCH_YES) {
			at_peak = hl_sum(at_peak, costs[HL_COST_HELD_BYTES]);
			if (costs[HL_COST_ALLOCS] > 0) /* some block was at least as large as their mean */
				search->seen = MAX(search->seen,
				                   costs[HL_COST_ALLOCATED_BYTES] / costs[HL_COST_ALLOCS]);
		}
		costs[HL_COST_LIVE_BYTES] = hl_sum(costs[HL_COST_LIVE_BYTES], -bytes->live);
		costs[HL_COST_ALLOCATED_BYTES] = hl_sum(costs[HL_COST_ALLOCATED_BYTES], -bytes->allocated);
	}
	search->seen = MAX(search->seen, at_peak);
	add_interval(search, UINT64_MAX, changes, 0, heap->sites.count);
	free(changes);
}

/* How far the heap may have been from what the timeline shows. A thread adds to the timeline once it has
 * moved the heap by its share of 1/128 of the peak, which it notices within 96 KiB. Two such moves may go
 * unnoticed. */
static int64_t error_of_timeline(const struct hl_view *view)
{
	enum { PEAK_PER_MOVE = 128, UNNOTICED_BYTES = 96 << 10 };

	return 2 * (view->figures[HL_FIGURE_HELD] / PEAK_PER_MOVE +
	            (int64_t)MAX(view->data->thread_entries, 1) * UNNOTICED_BYTES);
}

/* A point has the highest heap since the point before. */
static void use_timeline(struct peak_search *search, const struct hl_view *view)
{
	const struct hl_profile_data *data = view->data;
	struct interval *first = search->intervals.items, *end = first + search->intervals.count;
	int64_t error = error_of_timeline(view);
	uint64_t before_ns = 0;

	for (struct interval *interval = first; interval < end; interval++)
		interval->heap_most = 0;
	for (size_t i = 0; i < data->timeline.count; before_ns = data->timeline.items[i++].time_ns) {
		const struct hl_point *point = &data->timeline.items[i];
		int64_t heap = (int64_t)MIN(point->heap_max_bytes, (uint64_t)view->figures[HL_FIGURE_HELD]),
			others = 0;
		while (first + 1 < end && first->end_ns <= before_ns)
			first++;
		for (struct interval *interval = first; interval < end && interval->start_ns < point->time_ns;
		     interval++) {
			interval->heap_most = MAX(interval->heap_most, hl_sum(heap, error));
			others = MAX(others, interval->others_most);
		}
		search->seen = MAX(search->seen, hl_sum(heap - (search->has_threads ? error : 0), -others));
	}
	for (struct interval *interval = search->intervals.items; interval < end; interval++)
		if (!interval->heap_most || (interval + 1 == end && !view->is_complete))
			interval->heap_most = INT64_MAX;
}

struct hl_bounds hl_filter_peak(const struct hl_filter *filter, const struct hl_view *view)
{
	const struct hl_profile_data *data = view->data;
	const struct hl_history *history = &data->history;
	struct hl_filter context = *filter;
	struct peak_search search = { hl_filter_memo(&context, view->stacks),
		                      HL_SET(uint32_t, struct stack_bytes),
		                      .has_threads = view->quality.flags & HL_FLAG_THREADS };
	/* Estimates cannot be subtracted from the exact heap, and neither can stacks that were lost. */
	bool is_exact = !hl_view_is_sampled(view) && !view->quality.losses;
	int64_t peak = view->figures[HL_FIGURE_HELD], most = 0;
	int64_t highest = hl_sum(peak, hl_view_peak_error(view));

	for (size_t i = 0, start = 0; i < history->moments.count;
	     start = history->moments.items[i++].change_end)
		add_interval(&search, history->moments.items[i].time_ns, history->changes.items, start,
		             history->moments.items[i].change_end);
	add_last_interval(&search, hl_view_heap(view));

	struct interval *intervals = search.intervals.items;
	intervals->others_most = hl_sum(intervals->others_most, view->inherited_bytes);
	for (size_t i = 0; i < search.intervals.count; i++)
		intervals[i].heap_most = highest;
	if (is_exact && !view->importer && !(view->quality.flags & HL_FLAGS_OF_QUOTA))
		use_timeline(&search, view);
	for (const struct interval *at = intervals; at < intervals + search.intervals.count; at++)
		most = MAX(most, MIN(at->matching_most,
		                     MIN(at->heap_most, highest) - (is_exact ? at->others_least : 0)));
	if (!hl_sites_know(hl_view_heap(view), HL_COST_ALLOCATED_BYTES))
		most = highest;
	hl_stack_memo_free(&search.memo);
	hl_set_clear(&search.stacks);
	free(intervals);
	return (struct hl_bounds){ .low = MIN(search.seen, peak),
		                   .high = MIN(MAX(most, search.seen), highest) };
}
