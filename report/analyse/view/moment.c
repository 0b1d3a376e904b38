#include "report/analyse/view/moment.h"

#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

enum {
	COUNTERS = HL_COST_BIT(HL_COST_ALLOCS) | HL_COST_BIT(HL_COST_ALLOCATED_BYTES) |
	           HL_COST_BIT(HL_COST_REQUESTED_BYTES) | HL_COST_BIT(HL_COST_TEMPORARY),
};

bool hl_moments_were_kept(const struct hl_process *process)
{
	const struct hl_details *details = process->details;

	/* A run can be too short for any. */
	return details->history.moments.count ||
	       (details->timeline.count && (details->history.quiet_since_ns || !process->record.allocs));
}

static struct hl_instant end_of(const struct hl_process *process)
{
	uint64_t time_ns = process->profile.stale ? process->profile.time_ns : process->record.elapsed_ns;
	uint64_t since_ns = process->details->history.quiet_since_ns;

	return (struct hl_instant){ .time_ns = time_ns,
		                    .since_ns = since_ns && since_ns < time_ns ? since_ns : time_ns,
		                    .is_end = true };
}

static uint64_t distance(struct hl_instant instant, uint64_t time_ns)
{
	return time_ns < instant.since_ns ? instant.since_ns - time_ns
	                                  : time_ns - MIN(time_ns, instant.time_ns);
}

static struct hl_instant nearest(const struct hl_process *process, uint64_t time_ns)
{
	const struct hl_history *history = &process->details->history;
	struct hl_instant best = { 0 }, end = end_of(process), last = { 0 };

	for (size_t i = 0; i < history->moments.count; i++) {
		last = (struct hl_instant){ .time_ns = history->moments.items[i].time_ns,
			                    .since_ns = history->moments.items[i].since_ns };
		if (distance(last, time_ns) < distance(best, time_ns))
			best = last;
	}
	if (distance(end, time_ns) < distance(best, time_ns) || time_ns >= end.time_ns)
		best = end;
	best.is_lost = (history->is_cut || !hl_moments_were_kept(process)) && time_ns > last.time_ns &&
	               time_ns < end.since_ns;
	return best;
}

/* By its number, or else the last one with that label. NULL if there is none. */
static const struct hl_dump *find_dump(const struct hl_dumps *dumps, struct hl_when when)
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

/* The end stands in for one that the process lacks. */
static struct hl_instant at_dump(const struct hl_process *process, struct hl_when when)
{
	const struct hl_details *details = process->details;
	const struct hl_dump *dump = find_dump(&details->dumps, when);
	uint64_t time_ns = dump ? dump->entry.time_ns : 0;
	struct hl_instant lost = end_of(process);

	for (size_t i = 0; dump && i < details->history.moments.count; i++)
		if (details->history.moments.items[i].time_ns == time_ns)
			return (struct hl_instant){ .time_ns = time_ns,
				                    .since_ns = time_ns,
				                    .dump = dump->number };
	lost.is_lost = true;
	return lost;
}

struct hl_instant hl_moment_find(const struct hl_process *process, struct hl_when when)
{
	struct hl_instant instant = when.kind == HL_WHEN_TIME   ? nearest(process, when.time_ns)
	                            : when.kind == HL_WHEN_DUMP ? at_dump(process, when)
	                                                        : end_of(process);

	if (when.kind == HL_WHEN_PEAK)
		instant = (struct hl_instant){ .time_ns = process->record.peak_time_ns,
			                       .since_ns = process->record.peak_time_ns };
	instant.asked = when;
	return instant;
}

static struct hl_set take_sites(struct hl_details *details)
{
	struct hl_set sites = details->sites;

	details->sites = HL_SET(uint32_t, struct hl_site);
	details->total = (struct hl_costs){ 0 };
	return sites;
}

static void drop_charge(void *context, struct hl_site *charge)
{
	(void)context;
	charge->costs = (struct hl_costs){ 0 };
}

static void replay(struct hl_details *details, uint64_t until_ns)
{
	const struct hl_history *history = &details->history;
	size_t end = 0;

	details->exact = (struct hl_costs){ 0 };
	memset(details->python.by_domain, 0, sizeof details->python.by_domain);
	for (size_t i = 0; i < history->moments.count && history->moments.items[i].time_ns <= until_ns; i++) {
		end = history->moments.items[i].change_end;
		details->exact = history->moments.items[i].exact;
	}
	hl_threading_restate(details->threading, drop_charge, NULL);
	for (struct hl_details *part = details; part; part = part->mappings) {
		struct hl_set sites = take_sites(part);
		hl_set_clear(&sites);
	}
	for (size_t i = 0; i < end; i++) {
		const struct hl_change *change = &history->changes.items[i];
		hl_details_add(change->is_mapping ? details->mappings : details, change->site.node,
		               &change->site.costs);
		if (!change->is_mapping && change->domain < HL_DOMAIN_COUNT)
			hl_costs_add(&details->python.by_domain[change->domain], &change->site.costs);
		if (details->threading && !change->is_mapping)
			hl_threading_charge(details->threading, &change->site);
	}
}

/* All that a forked child has at its start. */
static void add_inherited(struct hl_process *view, struct hl_stacks *stacks)
{
	struct hl_details *details = view->details;
	struct hl_site site = { .node = hl_stacks_add_marker(stacks, HL_MARKER_INHERITED) };

	site.costs.of[HL_COST_LEAKED_BYTES] = view->profile.inherited_bytes;
	site.costs.of[HL_COST_LEAKED_BLOCKS] = view->profile.inherited_blocks;
	hl_details_add(details, site.node, &site.costs);
	details->exact = site.costs;
	if (details->threading) {
		site.scope = hl_threading_threadless(details->threading);
		hl_threading_charge(details->threading, &site);
	}
}

static struct hl_costs held_costs(const struct hl_costs *all, bool of_peak)
{
	struct hl_costs costs = of_peak ? (struct hl_costs){ 0 } : *all;

	costs.of[HL_COST_PEAK_BYTES] = costs.of[HL_COST_LEAKED_BYTES] =
		all->of[of_peak ? HL_COST_PEAK_BYTES : HL_COST_LEAKED_BYTES];
	costs.of[HL_COST_PEAK_BLOCKS] = costs.of[HL_COST_LEAKED_BLOCKS] =
		all->of[of_peak ? HL_COST_PEAK_BLOCKS : HL_COST_LEAKED_BLOCKS];
	return costs;
}

static void keep_held_of_charge(void *of_peak, struct hl_site *charge)
{
	charge->costs = held_costs(&charge->costs, *(const bool *)of_peak);
}

/* Makes the peak's figures and the live ones the same, and drops the sites that are left with nothing. */
static void keep_held(struct hl_details *details, bool of_peak)
{
	struct hl_set sites = take_sites(details);

	for (size_t id = 1; id <= sites.count; id++) {
		const struct hl_site *site = hl_set_at(&sites, id);
		struct hl_costs costs = held_costs(&site->costs, of_peak);
		if (!hl_costs_are_zero(&costs))
			hl_details_add(details, site->node, &costs);
	}
	hl_set_clear(&sites);
	details->exact = held_costs(&details->exact, of_peak);
	for (int domain = 0; domain < HL_DOMAIN_COUNT; domain++)
		details->python.by_domain[domain] = held_costs(&details->python.by_domain[domain], of_peak);
	hl_threading_restate(details->threading, keep_held_of_charge, &of_peak);
}

static void restate_record(struct hl_process *view)
{
	const struct hl_costs whole = hl_details_whole(view->details);
	const int64_t *total = whole.of;
	struct hl_record *record = &view->record;

	if (view->at.asked.kind == HL_WHEN_PEAK) {
		record->live_bytes = record->peak_bytes;
	} else if (!view->at.is_end || view->profile.stale) {
		int64_t blocks = hl_sum(total[HL_COST_ALLOCS], view->profile.inherited_blocks);
		record->allocs = (uint64_t)MAX(total[HL_COST_ALLOCS], 0);
		record->frees = (uint64_t)MAX(hl_sum(blocks, -total[HL_COST_LEAKED_BLOCKS]), 0);
		record->live_bytes = (uint64_t)MAX(total[HL_COST_LEAKED_BYTES], 0);
	}
	record->peak_bytes = record->live_bytes;
	record->peak_time_ns = view->at.time_ns;
	record->vmhwm_bytes = record->vmrss_bytes = -1;
}

void hl_moment_apply(struct hl_process *view, struct hl_when when, struct hl_stacks *stacks)
{
	struct hl_details *details = view->details;
	bool is_peak = when.kind == HL_WHEN_PEAK;

	view->at = hl_moment_find(view, when);
	if (!is_peak && !view->at.is_end)
		replay(details, view->at.time_ns);
	if (!is_peak && !view->at.is_end && !view->at.time_ns)
		add_inherited(view, stacks);
	if (details->threading && !view->at.is_end)
		details->threading->lacks_visits = true;
	keep_held(details, is_peak);
	/* The mappings have a peak of their own, and no figures for the heap's. */
	if (is_peak) {
		details->unknown |= COUNTERS;
		hl_details_free(details->mappings);
		details->mappings = NULL;
	} else if (details->mappings) {
		keep_held(details->mappings, false);
	}
	restate_record(view);
	hl_history_free(&details->history);
	hl_stack_usage_free(&details->depths);
	hl_histograms_clear(&details->histograms);
	memset(details->residency, 0, sizeof details->residency);
}

static void keep_known(void *details, struct hl_site *site)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++)
		site->costs.of[cost] *= hl_details_know(details, cost);
}

static void subtract_sites(struct hl_details *later, const struct hl_details *earlier)
{
	later->unknown |= earlier->unknown;
	hl_costs_subtract(&later->filter.whole, &earlier->filter.whole);
	hl_costs_subtract(&later->filter.untested, &earlier->filter.untested);

	struct hl_set sites = take_sites(later);
	for (size_t i = 0; i < earlier->sites.count; i++) {
		const struct hl_site *site = hl_details_site(earlier, i);
		hl_costs_subtract(&((struct hl_site *)hl_set_entry(&sites, &site->node))->costs,
		                  &site->costs);
	}
	for (size_t id = 1; id <= sites.count; id++) {
		struct hl_site *site = hl_set_at(&sites, id);
		keep_known(later, site);
		if (!hl_costs_are_zero(&site->costs))
			hl_details_add(later, site->node, &site->costs);
	}
	hl_set_clear(&sites);
}

/* One process has its threads in the same places at both moments, and may have several of one name. */
static void subtract_threads(struct hl_details *later, const struct hl_threading *earlier, bool is_sum)
{
	uint32_t *places = hl_alloc(earlier->threads.count, sizeof *places);
	bool by_name = is_sum || earlier->threads.count > later->threading->threads.count;

	for (uint32_t i = 0; i < earlier->threads.count; i++)
		places[i] = i;
	hl_threading_add(later->threading, earlier,
	                 (struct hl_threading_join){ .targets = by_name ? NULL : places, .subtracts = true });
	hl_threading_restate(later->threading, keep_known, later);
	free(places);
}

void hl_moment_subtract(struct hl_details *later, const struct hl_details *earlier, bool is_sum)
{
	subtract_sites(later, earlier);
	hl_costs_subtract(&later->exact, &earlier->exact);
	hl_python_subtract(&later->python, &earlier->python);
	if (later->threading)
		subtract_threads(later, earlier->threading, is_sum);
	if (later->mappings && earlier->mappings) {
		subtract_sites(later->mappings, earlier->mappings);
	} else {
		hl_details_free(later->mappings);
		later->mappings = NULL;
	}
}
