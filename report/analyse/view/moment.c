#include "report/analyse/view/moment.h"

#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

bool hl_moments_were_kept(const struct hl_profile_data *data, const struct hl_process *process)
{
	/* A run can be too short for any. */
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
static const struct hl_dump *find_dump(const struct hl_dumps *dumps, struct hl_moment_spec when)
{
	const struct hl_dump *labelled = NULL;
	const char *end = when.dump;
	uint64_t number;
	bool is_number = hl_scan_number(&end, 10, &number) && end == when.dump + when.length;

	for (size_t i = 0; i < dumps->count; i++) {
		const struct hl_dump *dump = &dumps->items[i];
		if (is_number && dump->number == number)
			return dump;
		if (dump->label && strlen(dump->label) == (size_t)when.length &&
		    memcmp(dump->label, when.dump, (size_t)when.length) == 0)
			labelled = dump;
	}
	return labelled;
}

/* If the process lacks the dump, its end is taken, and marked as lost. */
static struct hl_found_moment at_dump(const struct hl_profile_data *data, const struct hl_process *process,
                                      struct hl_moment_spec when)
{
	const struct hl_dump *dump = find_dump(&data->dumps, when);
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
                                      struct hl_moment_spec when)
{
	struct hl_found_moment moment = when.kind == HL_AT_TIME   ? nearest(data, process, when.time_ns)
	                                : when.kind == HL_AT_DUMP ? at_dump(data, process, when)
	                                                          : end_of(data, process);

	if (when.kind == HL_AT_PEAK)
		moment = (struct hl_found_moment){ .time_ns = process->record.peak_time_ns,
			                           .since_ns = process->record.peak_time_ns };
	moment.asked = when;
	return moment;
}

static void drop_charge(void *context, struct hl_site *site)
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
	hl_threading_change_sites(data->threading, drop_charge, NULL);
	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		struct hl_set sites =
			data->tables[space] ? hl_sites_take(data->tables[space]) : (struct hl_set){ 0 };
		hl_set_clear(&sites);
	}
	for (size_t i = 0; i < end; i++) {
		const struct hl_change *change = &history->changes.items[i];
		hl_sites_add(data->tables[change->space], change->site.node, &change->site.costs);
		if (change->space == HL_SPACE_HEAP && change->domain < HL_DOMAIN_COUNT)
			hl_costs_add(&data->python.by_domain[change->domain], &change->site.costs);
		if (change->space == HL_SPACE_HEAP && data->threading)
			hl_threading_add_site(data->threading, &change->site);
	}
}

/* All that a forked child has at its start. */
static void add_inherited(struct hl_view *view, struct hl_stacks *stacks)
{
	struct hl_threading *threading = view->data->threading;
	struct hl_site site = { .node = hl_stacks_add_marker(stacks, HL_MARKER_INHERITED) };

	site.costs.of[HL_COST_LIVE_BYTES] = view->inherited_bytes;
	site.costs.of[HL_COST_LIVE_BLOCKS] = view->process->profile.inherited_blocks;
	hl_sites_add(hl_view_heap(view), site.node, &site.costs);
	hl_view_heap(view)->exact = site.costs;
	if (threading) {
		site.scope = hl_threading_threadless(threading);
		hl_threading_add_site(threading, &site);
	}
}

/* A view of a moment ends at that moment, so what is held and what is live are the same blocks. For the peak,
 * a profile has only the held costs; for any other moment, it has all but those. */
static struct hl_costs costs_at_moment(const struct hl_costs *known, bool is_peak)
{
	struct hl_costs costs = is_peak ? (struct hl_costs){ 0 } : *known;

	costs.of[HL_COST_HELD_BYTES] = costs.of[HL_COST_LIVE_BYTES] =
		known->of[is_peak ? HL_COST_HELD_BYTES : HL_COST_LIVE_BYTES];
	costs.of[HL_COST_HELD_BLOCKS] = costs.of[HL_COST_LIVE_BLOCKS] =
		known->of[is_peak ? HL_COST_HELD_BLOCKS : HL_COST_LIVE_BLOCKS];
	return costs;
}

static void move_charge_to_moment(void *is_peak, struct hl_site *site)
{
	site->costs = costs_at_moment(&site->costs, *(const bool *)is_peak);
}

/* Sites that are left without costs are dropped. */
static void move_table_to_moment(struct hl_site_table *table, bool is_peak)
{
	struct hl_set sites = hl_sites_take(table);

	for (size_t id = 1; id <= sites.count; id++) {
		const struct hl_site *site = hl_set_at(&sites, id);
		struct hl_costs costs = costs_at_moment(&site->costs, is_peak);
		if (!hl_costs_are_zero(&costs))
			hl_sites_add(table, site->node, &costs);
	}
	hl_set_clear(&sites);
	table->exact = costs_at_moment(&table->exact, is_peak);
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
}

void hl_moment_apply(struct hl_view *view, struct hl_moment_spec when, struct hl_stacks *stacks)
{
	struct hl_profile_data *data = view->data;
	bool is_peak = when.kind == HL_AT_PEAK;

	view->at = hl_moment_find(data, view->process, when);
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
	hl_threading_change_sites(data->threading, move_charge_to_moment, &is_peak);
	move_figures_to_moment(view);
	hl_history_free(&data->history);
	hl_stack_usage_free(&data->stack_usage);
	hl_histograms_clear(&data->histograms);
	memset(data->residency, 0, sizeof data->residency);
}

static void keep_known(void *table, struct hl_site *site)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		site->costs.of[cost] *= hl_sites_know(table, cost);
}

static void subtract_sites(struct hl_site_table *later, const struct hl_site_table *earlier)
{
	struct hl_set sites = hl_sites_take(later);

	later->unknown |= earlier->unknown;
	hl_costs_subtract(&later->exact, &earlier->exact);
	hl_costs_subtract(&later->unfiltered, &earlier->unfiltered);
	hl_costs_subtract(&later->untested, &earlier->untested);
	for (size_t i = 0; i < earlier->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(earlier, i);
		hl_costs_subtract(&((struct hl_site *)hl_set_entry(&sites, &site->node))->costs,
		                  &site->costs);
	}
	for (size_t id = 1; id <= sites.count; id++) {
		struct hl_site *site = hl_set_at(&sites, id);
		keep_known(later, site);
		if (!hl_costs_are_zero(&site->costs))
			hl_sites_add(later, site->node, &site->costs);
	}
	hl_set_clear(&sites);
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
