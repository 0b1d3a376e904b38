#include "report/analyse/view/moment.h"

#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

bool hl_moments_were_kept(const struct hl_profile_data *data, const struct hl_process *process)
{
	/* A run can be too short for any moment. It then has a timeline, and a quiet time or no
	 * allocation. */
	return data->history.moments.count ||
	       (data->timeline.count && (data->history.quiet_since_ns || !process->record.allocs));
}

static struct hl_found_moment end_of(const struct hl_profile_data *data, const struct hl_process *process)
{
	uint64_t time_ns = process->profile.stale ? process->profile.time_ns : process->record.elapsed_ns;
	uint64_t since_ns = data->history.quiet_since_ns;

	return (struct hl_found_moment){ .time_ns = time_ns,
		                         .since_ns = since_ns && since_ns < time_ns ? since_ns : time_ns,
		                         .is_end = true };
}

static uint64_t distance(struct hl_found_moment moment, uint64_t time_ns)
{
	return time_ns < moment.since_ns ? moment.since_ns - time_ns : time_ns - MIN(time_ns, moment.time_ns);
}

static struct hl_found_moment nearest(const struct hl_profile_data *data, const struct hl_process *process,
                                      uint64_t time_ns)
{
	const struct hl_history *history = &data->history;
	struct hl_found_moment best = { 0 }, end = end_of(data, process), last = { 0 };

	for (size_t i = 0; i < history->moments.count; i++) {
		last = (struct hl_found_moment){ .time_ns = history->moments.items[i].time_ns,
			                         .since_ns = history->moments.items[i].since_ns };
		if (distance(last, time_ns) < distance(best, time_ns))
			best = last;
	}
	if (distance(end, time_ns) < distance(best, time_ns) || time_ns >= end.time_ns)
		best = end;
	best.is_lost = (history->is_cut || !hl_moments_were_kept(data, process)) && time_ns > last.time_ns &&
	               time_ns < end.since_ns;
	return best;
}

/* By its number, or else the last one with that label. NULL if there is none. */
static const struct hl_dump *find_dump(const struct hl_dumps *dumps, struct hl_moment_spec spec)
{
	const struct hl_dump *labelled = NULL;
	const char *end = spec.dump;
	uint64_t number;
	bool is_number = hl_scan_number(&end, 10, &number) && end == spec.dump + spec.length;

	for (size_t i = 0; i < dumps->count; i++) {
		const struct hl_dump *dump = &dumps->items[i];
		if (is_number && dump->number == number)
			return dump;
		if (dump->label && strlen(dump->label) == (size_t)spec.length &&
		    memcmp(dump->label, spec.dump, (size_t)spec.length) == 0)
			labelled = dump;
	}
	return labelled;
}

/* If the process lacks the dump, its end is taken, and marked as lost. */
static struct hl_found_moment at_dump(const struct hl_profile_data *data, const struct hl_process *process,
                                      struct hl_moment_spec spec)
{
	const struct hl_dump *dump = find_dump(&data->dumps, spec);
	uint64_t time_ns = dump ? dump->entry.time_ns : 0;
	struct hl_found_moment lost = end_of(data, process);

	for (size_t i = 0; dump && i < data->history.moments.count; i++)
		if (data->history.moments.items[i].time_ns == time_ns)
			return (struct hl_found_moment){ .time_ns = time_ns,
				                         .since_ns = time_ns,
				                         .dump = dump->number };
	lost.is_lost = true;
	return lost;
}

struct hl_found_moment hl_moment_find(const struct hl_profile_data *data, const struct hl_process *process,
                                      struct hl_moment_spec spec)
{
	struct hl_found_moment moment = spec.kind == HL_AT_TIME   ? nearest(data, process, spec.time_ns)
	                                : spec.kind == HL_AT_DUMP ? at_dump(data, process, spec)
	                                                          : end_of(data, process);

	if (spec.kind == HL_AT_PEAK)
		moment = (struct hl_found_moment){ .time_ns = process->record.peak_time_ns,
			                           .since_ns = process->record.peak_time_ns };
	moment.asked = spec;
	return moment;
}

static void drop_site(void *context, struct hl_site *site)
{
	(void)context;
	site->costs = (struct hl_costs){ 0 };
}

/* Replaces all sites by what the history's changes add up to at that time. */
static void replay(struct hl_profile_data *data, uint64_t until_ns)
{
	const struct hl_history *history = &data->history;
	struct hl_site_table *heap = data->tables[HL_SPACE_HEAP];
	size_t end = 0;

	heap->exact = (struct hl_costs){ 0 };
	memset(data->python.by_domain, 0, sizeof data->python.by_domain);
	for (size_t i = 0; i < history->moments.count && history->moments.items[i].time_ns <= until_ns; i++) {
		end = history->moments.items[i].change_end;
		heap->exact = history->moments.items[i].exact;
	}
	hl_threading_change_sites(data->threading, drop_site, NULL);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		if (data->tables[space])
			hl_sites_change(data->tables[space], drop_site, NULL);
	for (size_t i = 0; i < end; i++) {
		const struct hl_change *change = &history->changes.items[i];
		hl_profile_data_add_site(data, change->space, &change->site);
		if (change->space == HL_SPACE_HEAP && change->domain < HL_DOMAIN_COUNT)
			hl_costs_add(&data->python.by_domain[change->domain], &change->site.costs);
	}
}

/* At time 0, a forked child has only what it inherited. */
static void add_inherited(struct hl_view *view, struct hl_stacks *stacks)
{
	struct hl_site site = { .node = hl_stacks_add_marker(stacks, HL_MARKER_INHERITED) };

	site.costs.of[HL_COST_LIVE_BYTES] = view->inherited_bytes;
	site.costs.of[HL_COST_LIVE_BLOCKS] = view->process->profile.inherited_blocks;
	site.scope = hl_threading_threadless(view->data->threading);
	hl_profile_data_add_site(view->data, HL_SPACE_HEAP, &site);
	hl_view_heap(view)->exact = site.costs;
}

/* A view of a moment ends at that moment, so what is held and what is live are the same blocks. For the peak,
 * a profile has only the held costs; for any other moment, it has all but those. */
static struct hl_costs costs_at_moment(const struct hl_costs *known, bool is_peak)
{
	struct hl_costs costs = is_peak ? (struct hl_costs){ 0 } : *known;

	hl_costs_clear(&costs, HL_COSTS_AT_RSS);
	costs.of[HL_COST_HELD_BYTES] = costs.of[HL_COST_LIVE_BYTES] =
		known->of[is_peak ? HL_COST_HELD_BYTES : HL_COST_LIVE_BYTES];
	costs.of[HL_COST_HELD_BLOCKS] = costs.of[HL_COST_LIVE_BLOCKS] =
		known->of[is_peak ? HL_COST_HELD_BLOCKS : HL_COST_LIVE_BLOCKS];
	return costs;
}

static void move_site_to_moment(void *is_peak, struct hl_site *site)
{
	site->costs = costs_at_moment(&site->costs, *(const bool *)is_peak);
}

static void move_table_to_moment(struct hl_site_table *table, bool is_peak)
{
	hl_sites_change(table, move_site_to_moment, &is_peak);
	table->exact = costs_at_moment(&table->exact, is_peak);
	table->unknown |= HL_COSTS_AT_RSS;
	for (int cost = 0; is_peak && cost < HL_COST_COUNT; cost++)
		if (hl_cost_rows[cost].kind == HL_KIND_COUNTER)
			table->unknown |= HL_COST_BIT(cost);
}

static void move_figures_to_moment(struct hl_view *view)
{
	const struct hl_costs whole = hl_sites_whole(hl_view_heap(view));
	int64_t *figures = view->figures;

	if (view->at.asked.kind == HL_AT_PEAK) {
		figures[HL_FIGURE_LIVE] = figures[HL_FIGURE_HELD];
	} else if (!view->at.is_end || view->quality.sites_are_stale) {
		int64_t blocks = hl_sum(whole.of[HL_COST_ALLOCS], view->process->profile.inherited_blocks);
		figures[HL_FIGURE_ALLOCS] = MAX(whole.of[HL_COST_ALLOCS], 0);
		figures[HL_FIGURE_FREES] = MAX(hl_sum(blocks, -whole.of[HL_COST_LIVE_BLOCKS]), 0);
		figures[HL_FIGURE_LIVE] = MAX(whole.of[HL_COST_LIVE_BYTES], 0);
	}
	figures[HL_FIGURE_HELD] = figures[HL_FIGURE_LIVE];
	figures[HL_FIGURE_VMHWM] = figures[HL_FIGURE_VMRSS] = -1;
	view->held_ns = view->at.time_ns;
	view->unseen = (struct hl_unseen){ 0 };
	view->footprint = (struct hl_footprint){ 0 };
}

void hl_moment_apply(struct hl_view *view, struct hl_moment_spec spec, struct hl_stacks *stacks)
{
	struct hl_profile_data *data = view->data;
	bool is_peak = spec.kind == HL_AT_PEAK;

	view->at = hl_moment_find(data, view->process, spec);
	if (!is_peak && !view->at.is_end)
		replay(data, view->at.time_ns);
	if (!is_peak && !view->at.is_end && !view->at.time_ns)
		add_inherited(view, stacks);
	if (data->threading && !view->at.is_end)
		data->threading->lacks_visits = true;
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		/* Each other space has a peak of its own, and no figures for the heap's. */
		if (is_peak && space != HL_SPACE_HEAP)
			hl_profile_data_drop_space(data, space);
		if (data->tables[space])
			move_table_to_moment(data->tables[space], is_peak);
	}
	for (int domain = 0; domain < HL_DOMAIN_COUNT; domain++)
		data->python.by_domain[domain] = costs_at_moment(&data->python.by_domain[domain], is_peak);
	hl_threading_change_sites(data->threading, move_site_to_moment, &is_peak);
	move_figures_to_moment(view);
	hl_profile_data_drop_whole_run(data);
	hl_histograms_clear(&data->histograms);
}

static void keep_known(void *table, struct hl_site *site)
{
	hl_costs_clear(&site->costs, ((const struct hl_site_table *)table)->unknown);
}

static void subtract_sites(struct hl_site_table *later, const struct hl_site_table *earlier)
{
	hl_sites_subtract_totals(later, earlier);
	hl_costs_subtract(&later->untested, &earlier->untested);
	for (size_t i = 0; i < earlier->sites.count; i++) {
		struct hl_site site = *hl_sites_at(earlier, i);
		hl_costs_negate(&site.costs);
		hl_sites_add(later, site.node, &site.costs);
	}
	hl_sites_change(later, keep_known, later);
}

/* One process has its threads at the same indexes at both moments, and may have several of one name. */
static void subtract_threads(struct hl_view *later, const struct hl_threading *earlier)
{
	struct hl_threading *threading = later->data->threading;
	uint32_t *indexes = hl_alloc(earlier->threads.count, sizeof *indexes);
	bool by_name = later->scope == HL_OF_SUM || earlier->threads.count > threading->threads.count;

	for (uint32_t i = 0; i < earlier->threads.count; i++)
		indexes[i] = i;
	hl_threading_add(
		threading, earlier,
		(struct hl_threading_join){ .targets = by_name ? NULL : indexes, .subtracts = true });
	hl_threading_change_sites(threading, keep_known, hl_view_heap(later));
	free(indexes);
}

void hl_moment_subtract(struct hl_view *later, const struct hl_profile_data *earlier)
{
	struct hl_profile_data *data = later->data;

	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		if (data->tables[space] && earlier->tables[space])
			subtract_sites(data->tables[space], earlier->tables[space]);
		else
			hl_profile_data_drop_space(data, space);
	}
	hl_python_subtract(&data->python, &earlier->python);
	if (data->threading)
		subtract_threads(later, earlier->threading);
}
