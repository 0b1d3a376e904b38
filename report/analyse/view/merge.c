#include "report/analyse/view/merge.h"

#include <string.h>
#include <sys/param.h>

/* One process on its way into the sum. */
struct summand {
	const struct hl_view *view;
	bool is_replaced; /* by exec */
};

/* What was live when a process called exec is no leak, and no part of what the sum has at its end. */
static struct hl_costs lasting_costs(const struct summand *part, struct hl_costs costs)
{
	if (part->is_replaced)
		costs.of[HL_COST_LIVE_BYTES] = costs.of[HL_COST_LIVE_BLOCKS] = 0;
	return costs;
}

static void add_lasting(struct hl_costs *sum, const struct summand *part, struct hl_costs costs)
{
	costs = lasting_costs(part, costs);
	hl_costs_add(sum, &costs);
}

static void add_table(struct hl_site_table *sum, const struct hl_site_table *table,
                      const struct summand *part)
{
	struct hl_costs inherited = lasting_costs(part, table->inherited);

	for (size_t i = 0; i < table->sites.count; i++) {
		const struct hl_site *site = hl_sites_at(table, i);
		struct hl_costs costs = lasting_costs(part, site->costs);
		if (!hl_stacks_is_inherited(part->view->stacks, site->node))
			hl_sites_add(sum, site->node, &costs);
	}
	for (size_t id = 1; !part->is_replaced && id <= table->suppressed.count; id++) {
		const struct hl_site *site = hl_set_at(&table->suppressed, id);
		if (!hl_stacks_is_inherited(part->view->stacks, site->node))
			hl_sites_suppress(sum, site->node, &site->costs);
	}
	sum->unknown |= table->unknown;
	sum->is_sampled |= table->is_sampled;
	add_lasting(&sum->exact, part, hl_sites_whole(table));
	hl_costs_subtract(&sum->exact, &inherited);
	if (table->is_filtered) {
		sum->is_filtered = true;
		add_lasting(&sum->unfiltered, part, table->unfiltered);
		add_lasting(&sum->untested, part, table->untested);
		hl_costs_subtract(&sum->unfiltered, &inherited);
	}
}

/* Builds are equal if their module and identity are. There is one piece of advice for each module. */
static void add_binaries(struct hl_profile_data *sum, const struct hl_profile_data *data)
{
	struct hl_set builds = HL_SET(const char *[2], const char *[2]),
		      advised = HL_SET(const char *, const char *);

	for (size_t i = 0; i < sum->builds.count; i++)
		hl_set_add(&builds, &sum->builds.items[i]);
	for (size_t i = 0; i < data->builds.count; i++)
		if (!hl_set_find(&builds, &data->builds.items[i]))
			HL_PUSH(sum->builds, data->builds.items[i]);
	for (size_t i = 0; i < sum->advice.count; i++)
		hl_set_add(&advised, &sum->advice.items[i].module);
	for (size_t i = 0; i < data->advice.count; i++)
		if (!hl_set_find(&advised, &data->advice.items[i].module))
			HL_PUSH(sum->advice, data->advice.items[i]);
	hl_set_clear(&builds);
	hl_set_clear(&advised);
}

static void keep_own_and_lasting(void *context, struct hl_site *site)
{
	const struct summand *part = context;

	site->costs = hl_stacks_is_inherited(part->view->stacks, site->node)
	                      ? (struct hl_costs){ 0 }
	                      : lasting_costs(part, site->costs);
}

static void add_data(struct hl_view *view, struct summand *part)
{
	struct hl_profile_data *sum = view->data;
	const struct hl_profile_data *data = part->view->data;

	for (int space = 0; space < HL_SPACE_COUNT; space++) {
		if (data->tables[space] && !sum->tables[space])
			sum->tables[space] = hl_sites_new(space);
		if (data->tables[space])
			add_table(sum->tables[space], data->tables[space], part);
	}
	hl_footprint_add(&view->footprint, &part->view->footprint);
	view->own_peak.low = hl_sum(view->own_peak.low, part->view->own_peak.low);
	view->own_peak.high = hl_sum(view->own_peak.high, part->view->own_peak.high);
	for (size_t i = 0; !part->is_replaced && i < part->view->rule_uses.count; i++)
		hl_view_add_rule_use(view, &part->view->rule_uses.items[i], i);
	for (size_t i = 0; i < data->allocators.count; i++)
		hl_profile_data_add_allocator(sum, &data->allocators.items[i]);
	hl_python_join(&sum->python, &data->python);
	for (int domain = 0; domain < HL_DOMAIN_COUNT; domain++)
		add_lasting(&sum->python.by_domain[domain], part, data->python.by_domain[domain]);
	hl_histograms_add(&sum->histograms, &data->histograms);
	if (sum->threading)
		hl_threading_add(sum->threading, data->threading,
		                 (struct hl_threading_join){ .drops_ids = true,
		                                             .change = keep_own_and_lasting,
		                                             .context = part });
	hl_string_list_add_missing(&sum->caveats, &data->caveats);
	hl_recorded_join(&sum->settings, &data->settings);
	add_binaries(sum, data);
}

static void add_figures_as_site(struct hl_view *view, const struct summand *part, struct hl_stacks *stacks)
{
	struct hl_profile_data *sum = view->data;
	struct hl_site_table *heap = hl_view_heap(view);
	const int64_t *figures = part->view->figures;
	struct hl_costs costs = { 0 };

	costs.of[HL_COST_ALLOCS] = figures[HL_FIGURE_ALLOCS];
	costs.of[HL_COST_HELD_BYTES] = figures[HL_FIGURE_HELD];
	costs.of[HL_COST_LIVE_BYTES] = figures[HL_FIGURE_LIVE];
	costs.of[HL_COST_LIVE_BLOCKS] = MAX(figures[HL_FIGURE_ALLOCS] - figures[HL_FIGURE_FREES], 0);
	costs = lasting_costs(part, costs);
	hl_costs_add(&heap->exact, &costs);
	hl_costs_add(&sum->python.by_domain[HL_DOMAIN_NONE], &costs);
	if (heap->is_filtered) {
		hl_costs_add(&heap->unfiltered, &costs);
		hl_costs_add(&heap->untested, &costs);
		view->own_peak.high = hl_sum(view->own_peak.high, costs.of[HL_COST_HELD_BYTES]);
	} else {
		struct hl_site site = { hl_stacks_add_marker(stacks, HL_MARKER_UNRECORDED),
			                hl_threading_threadless(sum->threading), costs };
		hl_profile_data_add_site(sum, HL_SPACE_HEAP, &site);
	}
	hl_string_list_add_once(
		&sum->caveats,
		"Some processes have no profile. They add their calls, peak and live bytes, with no stack.");
	hl_string_list_add_once(&sum->caveats,
	                        "Bytes allocated, temporaries and blocks at the peak leave those out.");
}

/* A sum of RSS is unknown if any part's is. */
static void add_figures(int64_t *sums, const struct summand *part)
{
	const struct hl_view *view = part->view;
	struct hl_costs inherited = view->data ? hl_view_heap(view)->inherited : (struct hl_costs){ 0 };
	const int64_t left_out[HL_FIGURE_COUNT] = { [HL_FIGURE_HELD] = inherited.of[HL_COST_HELD_BYTES],
		                                    [HL_FIGURE_LIVE] = inherited.of[HL_COST_LIVE_BYTES] };

	for (int id = 0; id < HL_FIGURE_COUNT; id++) {
		int64_t own = view->figures[id];
		if (!part->is_replaced || (id != HL_FIGURE_LIVE && id != HL_FIGURE_VMRSS))
			sums[id] = sums[id] < 0 || own < 0
			                   ? -1
			                   : hl_sum(sums[id], MAX(hl_sum(own, -left_out[id]), 0));
	}
}

static void add_quality(struct hl_quality *sum, const struct hl_view *view)
{
	const struct hl_quality *part = &view->quality;
	uint32_t shared = HL_FLAG_THREADS | HL_FLAG_SAMPLED | HL_FLAG_PARTIAL | HL_FLAG_TAGS_LOST |
	                  HL_FLAG_PYTHON_JIT | HL_FLAG_SECOND_PYTHON | HL_FLAGS_OF_QUOTA;

	for (int space = 0; space < HL_SPACE_COUNT; space++)
		shared |= hl_space_layouts[space].lost_flag;
	sum->flags |= part->flags & shared;
	sum->losses |= part->losses;
	sum->loss_errno = part->loss_errno ? part->loss_errno : sum->loss_errno;
	sum->unknown |= part->unknown;
	sum->has_requested_sizes |= part->has_requested_sizes;
	sum->rss_is_old |= part->rss_is_old;
	sum->peak_moved |= part->peak_moved;
	sum->frees_moved |= part->frees_moved;
	sum->lacks_profiles |= !view->data;
	sum->sum_is_estimate |= part->flags & HL_FLAG_SAMPLED && view->inherited_bytes;
	sum->rank_filter = sum->rank_filter ? sum->rank_filter : part->rank_filter;
}

static void keep_if_equal(char *common, const char *own)
{
	if (strcmp(common, own) != 0)
		*common = '\0';
}

struct hl_view *hl_merge_begin(struct hl_stacks *stacks, bool with_threads, bool is_filtered)
{
	struct hl_view *sum = hl_alloc(1, sizeof *sum);

	*sum = (struct hl_view){ stacks,
		                 HL_OF_SUM,
		                 .is_complete = true,
		                 .data = hl_profile_data_new(),
		                 .quality.has_figures = true,
		                 .labels.state = "merged" };
	sum->data->threading = with_threads ? hl_threading_new() : NULL;
	hl_view_heap(sum)->is_filtered = is_filtered;
	return sum;
}

void hl_merge_add(struct hl_view *sum, const struct hl_view *view, struct hl_stacks *stacks)
{
	const struct hl_process *process = view->process;
	struct hl_string_list *caveats = &sum->data->caveats;
	struct summand part = { view, .is_replaced = process->exit_state == HL_EXIT_REPLACED };

	if (!sum->sum_count++) {
		sum->id = view->id;
		sum->id.rank = sum->id.pid = -1;
	}
	keep_if_equal(sum->id.host, view->id.host);
	keep_if_equal(sum->id.job, view->id.job);
	sum->sites_ns = sum->elapsed_ns = MAX(sum->elapsed_ns, view->elapsed_ns);
	if (view->data) {
		add_data(sum, &part);
	} else {
		add_figures_as_site(sum, &part, stacks);
	}
	add_figures(sum->figures, &part);
	add_quality(&sum->quality, view);
	if (!part.is_replaced && !view->is_complete && !hl_end_is_orderly(process)) {
		sum->is_complete = false;
		sum->end = HL_END_UNKNOWN;
		if (!process->never_seen)
			hl_string_list_add_once(caveats, "Some of the processes have not exited.");
	}
	if (!view->quality.has_figures || process->successor_unseen)
		hl_string_list_add_once(
			caveats,
			"Some programs were never seen or have no snapshot, so the sums are too low.");
	if (view->quality.sites_are_stale)
		hl_string_list_add_once(caveats, "The sites of some processes are older than their totals.");
}
