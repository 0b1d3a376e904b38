#include "report/analyse/view/merge.h"

#include "report/util/figures.h"

#include <string.h>
#include <sys/param.h>

/* What was live at exec ended there. */
static struct hl_costs lasting_costs(const struct hl_process *process, struct hl_costs costs)
{
	if (process->exit_state == HL_EXIT_REPLACED)
		costs.of[HL_COST_LEAKED_BYTES] = costs.of[HL_COST_LEAKED_BLOCKS] = 0;
	return costs;
}

static void add_lasting(struct hl_costs *sum, const struct hl_process *process, struct hl_costs costs)
{
	costs = lasting_costs(process, costs);
	hl_costs_add(sum, &costs);
}

/* Returns the costs that it left out. */
static struct hl_costs add_sites(struct hl_details *sum, const struct hl_details *details,
                                 const struct hl_process *process, struct hl_stacks *stacks)
{
	uint32_t inherited = hl_stacks_add_marker(stacks, HL_MARKER_INHERITED);
	struct hl_costs left_out = lasting_costs(process, details->inherited);

	for (size_t i = 0; i < details->sites.count; i++) {
		const struct hl_site *site = hl_details_site(details, i);
		struct hl_costs costs = lasting_costs(process, site->costs);
		if (site->node != inherited)
			hl_details_add(sum, site->node, &costs);
	}
	sum->unknown |= details->unknown;
	if (details->filter.applied) {
		sum->filter.applied = true;
		add_lasting(&sum->filter.whole, process, details->filter.whole);
		add_lasting(&sum->filter.untested, process, details->filter.untested);
		hl_costs_subtract(&sum->filter.whole, &left_out);
		sum->filter.own_peak.low = hl_sum(sum->filter.own_peak.low, details->filter.own_peak.low);
		sum->filter.own_peak.high = hl_sum(sum->filter.own_peak.high, details->filter.own_peak.high);
	}
	return left_out;
}

static void add_binaries(struct hl_details *sum, const struct hl_details *details)
{
	struct hl_set builds = HL_SET(struct hl_build, struct hl_build),
		      advised = HL_SET(const char *, const char *);

	for (size_t i = 0; i < sum->builds.count; i++)
		hl_set_add(&builds, &sum->builds.items[i]);
	for (size_t i = 0; i < details->builds.count; i++)
		if (!hl_set_find(&builds, &details->builds.items[i]))
			HL_PUSH(sum->builds, details->builds.items[i]);
	for (size_t i = 0; i < sum->advice.count; i++)
		hl_set_add(&advised, &sum->advice.items[i].module);
	for (size_t i = 0; i < details->advice.count; i++)
		if (!hl_set_find(&advised, &details->advice.items[i].module))
			HL_PUSH(sum->advice, details->advice.items[i]);
	hl_set_clear(&builds);
	hl_set_clear(&advised);
}

struct charge_source {
	const struct hl_process *process;
	uint32_t inherited;
};

static void keep_own_and_lasting(void *context, struct hl_site *charge)
{
	const struct charge_source *source = context;

	charge->costs = charge->node == source->inherited ? (struct hl_costs){ 0 }
	                                                  : lasting_costs(source->process, charge->costs);
}

static void add_threads(struct hl_threading *sum, const struct hl_process *process, struct hl_stacks *stacks)
{
	struct charge_source source = { process, hl_stacks_add_marker(stacks, HL_MARKER_INHERITED) };

	hl_threading_add(sum, process->details->threading,
	                 (struct hl_threading_join){
				 .drops_ids = true, .step = keep_own_and_lasting, .context = &source });
}

static void add_exact(struct hl_details *sum, const struct hl_process *process,
                      const struct hl_costs *left_out)
{
	add_lasting(&sum->exact, process, hl_details_whole(process->details));
	hl_costs_subtract(&sum->exact, left_out);
	sum->is_sampled |= process->details->is_sampled;
}

/* Returns the costs that it left out. */
static struct hl_costs add_details(struct hl_details *sum, const struct hl_process *process,
                                   struct hl_stacks *stacks)
{
	const struct hl_details *details = process->details;

	if (details->mappings)
		add_sites(hl_details_part(&sum->mappings), details->mappings, process, stacks);
	if (details->suppressed && process->exit_state != HL_EXIT_REPLACED)
		add_sites(hl_details_part(&sum->suppressed), details->suppressed, process, stacks);
	for (size_t i = 0; process->exit_state != HL_EXIT_REPLACED && i < details->rule_uses.count; i++)
		hl_details_add_rule_use(sum, &details->rule_uses.items[i], i);
	hl_python_join(&sum->python, &details->python);
	for (int domain = 0; domain < HL_DOMAIN_COUNT; domain++)
		add_lasting(&sum->python.by_domain[domain], process, details->python.by_domain[domain]);
	hl_histograms_add(&sum->histograms, &details->histograms);
	if (sum->threading)
		add_threads(sum->threading, process, stacks);
	hl_string_list_add_missing(&sum->notes, &details->notes);
	hl_recorded_join(&sum->settings, &details->settings);
	add_binaries(sum, details);

	struct hl_costs left_out = add_sites(sum, details, process, stacks);
	add_exact(sum, process, &left_out);
	return left_out;
}

static void add_totals_as_site(struct hl_details *sum, const struct hl_process *process,
                               struct hl_stacks *stacks)
{
	const struct hl_record *record = &process->record;
	struct hl_costs costs = { 0 };

	costs.of[HL_COST_ALLOCS] = (int64_t)record->allocs;
	costs.of[HL_COST_PEAK_BYTES] = (int64_t)record->peak_bytes;
	costs.of[HL_COST_LEAKED_BYTES] = (int64_t)record->live_bytes;
	costs.of[HL_COST_LEAKED_BLOCKS] = MAX((int64_t)record->allocs - (int64_t)record->frees, 0);
	costs = lasting_costs(process, costs);
	hl_costs_add(&sum->exact, &costs);
	hl_costs_add(&sum->python.by_domain[HL_DOMAIN_NONE], &costs);
	if (sum->filter.applied) {
		hl_costs_add(&sum->filter.whole, &costs);
		hl_costs_add(&sum->filter.untested, &costs);
		sum->filter.own_peak.high = hl_sum(sum->filter.own_peak.high, costs.of[HL_COST_PEAK_BYTES]);
	} else {
		uint32_t node = hl_stacks_add_marker(stacks, HL_MARKER_UNRECORDED);
		hl_details_add(sum, node, &costs);
		if (sum->threading)
			hl_threading_charge(
				sum->threading,
				&(struct hl_site){ node, hl_threading_threadless(sum->threading), costs });
	}
	hl_string_list_add_once(&sum->notes,
	                        "Some processes have no profile. They add their calls, peak and live bytes, "
	                        "with no stack.");
	hl_string_list_add_once(&sum->notes,
	                        "Bytes allocated, temporaries and blocks at the peak leave those out.");
}

static void add_figure(uint64_t *sum, uint64_t figure, int64_t left_out)
{
	int64_t own = hl_sum((int64_t)figure, -left_out);

	*sum = (uint64_t)hl_sum((int64_t)*sum, MAX(own, 0));
}

static void add_if_known(int64_t *sum, int64_t figure)
{
	*sum = *sum < 0 || figure < 0 ? -1 : hl_sum(*sum, figure);
}

static void keep_if_equal(char *common, const char *own)
{
	if (strcmp(common, own) != 0)
		*common = '\0';
}

/* What caveats.c tells of a process holds for a sum that it is in. */
static void add_caveats(struct hl_profile_facts *sum, const struct hl_profile_facts *part)
{
	sum->flags |= part->flags &
	              (HL_FLAG_THREADS | HL_FLAG_MAPPINGS_LOST | HL_FLAG_SAMPLED | HL_FLAG_PARTIAL |
	               HL_FLAG_TAGS_LOST | HL_FLAG_PYTHON_JIT | HL_FLAG_SECOND_PYTHON | HL_FLAGS_OF_QUOTA);
	sum->peak_moved |= part->peak_moved;
	sum->frees_moved |= part->frees_moved;
	sum->losses |= part->losses;
	if (part->loss_errno)
		sum->loss_errno = part->loss_errno;
	if (part->rank_filter && !sum->rank_filter)
		sum->rank_filter = hl_copy(part->rank_filter);
}

void hl_merge_add(struct hl_process *sum, const struct hl_process *process, struct hl_stacks *stacks)
{
	const struct hl_record *own = &process->record;
	struct hl_record *total = &sum->record;
	struct hl_costs left_out = { 0 };

	if (!sum->merged++) {
		*total = (struct hl_record){ .rank = -1, .pid = -1, .complete = true };
		hl_record_set_field(total->host, own->host);
		hl_record_set_field(total->job, own->job);
	}
	if (process->details)
		left_out = add_details(sum->details, process, stacks);
	else
		add_totals_as_site(sum->details, process, stacks);

	keep_if_equal(total->host, own->host);
	keep_if_equal(total->job, own->job);
	total->elapsed_ns = MAX(total->elapsed_ns, own->elapsed_ns);
	add_figure(&total->allocs, own->allocs, 0);
	add_figure(&total->frees, own->frees, 0);
	add_figure(&total->peak_bytes, own->peak_bytes, left_out.of[HL_COST_PEAK_BYTES]);
	add_if_known(&total->vmhwm_bytes, own->vmhwm_bytes);
	if (process->exit_state != HL_EXIT_REPLACED) {
		add_figure(&total->live_bytes, own->live_bytes, left_out.of[HL_COST_LEAKED_BYTES]);
		add_if_known(&total->vmrss_bytes, own->vmrss_bytes);
		bool is_complete = own->complete || hl_end_is_orderly(process);
		total->complete &= is_complete;
		if (!is_complete && !process->never_seen)
			hl_string_list_add_once(&sum->details->notes,
			                        "Some of the processes have not exited.");
	}
	if (!hl_process_has_figures(process) || process->successor_unseen)
		hl_string_list_add_once(
			&sum->details->notes,
			"Some programs were never seen or have no snapshot, so the sums are too low.");
	sum->sum_is_estimate |= process->profile.flags & HL_FLAG_SAMPLED && process->profile.inherited_bytes;
	sum->unknown |= process->unknown;
	sum->has_requested_sizes |= process->has_requested_sizes;
	if (process->importer)
		hl_string_list_add_once(&sum->details->notes, process->importer->lacks);
	sum->rss_is_old |= process->rss_is_old;
	sum->lacks_profiles |= !process->details;
	if (process->profile.stale)
		hl_string_list_add_once(&sum->details->notes,
		                        "The sites of some processes are older than their totals.");
	add_caveats(&sum->profile, &process->profile);
}
