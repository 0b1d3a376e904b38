#include "report/analyse/verdict.h"

#include "report/analyse/doubts.h"
#include "report/analyse/view.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

#include <sys/param.h>

enum { USUAL_ROWS = 5 };

/* One side's figure, and the part of it that is suppressed. */
struct reading {
	int64_t figure, suppressed;
};

/* Of the side itself, also where its details are a difference. */
static struct hl_costs own_costs(const struct hl_process *side, bool suppressed)
{
	struct hl_costs costs = suppressed ? hl_details_suppressed(side->details) : side->details->total;

	if (side->baseline) {
		struct hl_costs old = own_costs(side->baseline, suppressed);
		hl_costs_add(&costs, &old);
	}
	return costs;
}

static int64_t recorded_figure(const struct hl_process *side, enum hl_cost cost)
{
	if (cost == HL_COST_ALLOCS)
		return (int64_t)side->record.allocs;
	if (cost == HL_COST_PEAK_BYTES)
		return (int64_t)side->record.peak_bytes;
	/* What a child inherited is for its parent to free. */
	return hl_sum((int64_t)side->record.live_bytes,
	              side->details ? -side->details->inherited.of[cost] : 0);
}

static struct reading read_side(const struct hl_process *side, enum hl_cost cost, bool suppress)
{
	bool filtered = side->details && side->details->filter.applied;
	struct reading reading = { 0 };

	if (cost == HL_COST_LEAKED_BYTES && side->fate == HL_FATE_REPLACED) /* exec frees everything */
		return reading;
	if (suppress)
		reading.suppressed = own_costs(side, true).of[cost];
	reading.figure = hl_sum(filtered ? own_costs(side, false).of[cost] : recorded_figure(side, cost),
	                        -reading.suppressed);
	reading.figure = MAX(reading.figure, 0);
	return reading;
}

static bool has_own_rules(const struct hl_details *details)
{
	for (size_t i = 0; i < details->rule_uses.count; i++)
		if (details->rule_uses.items[i].source != HL_RULE_BUILT_IN)
			return true;
	return false;
}

/* `room` is what is left below the limit. */
static const char *doubt_of_view(const struct hl_report *report, const struct hl_process *view,
                                 const struct hl_budget *budget, int64_t room)
{
	const struct hl_details *details = view->details;
	bool filtered = hl_filter_is_set(&report->options.filter);

	if (hl_process_mixes_sizes(view) && budget->form != HL_BUDGET_ABSOLUTE &&
	    budget->cost != HL_COST_ALLOCS)
		return "has requested bytes in one run, and usable ones in the other";
	if (!details)
		return filtered ? "has no call stacks to filter" : NULL;
	if (!hl_process_knows(view, budget->cost) ||
	    (view->baseline && !hl_process_knows(view->baseline, budget->cost)))
		return NULL; /* hl_doubts_find names the file that lacks it */
	if (!hl_details_know(details, budget->cost))
		return "has no such figure in this view";
	if (filtered && view->profile.stale)
		return "has a profile that is older than its totals";
	if (details->unmatched && budget->form != HL_BUDGET_ABSOLUTE &&
	    (filtered || (budget->cost == HL_COST_LEAKED_BYTES && has_own_rules(details))))
		return "lacks names in one run, so patterns do not match both alike";
	if (room >= 0 && details->filter.untested.of[budget->cost] > room)
		return "has stacks that are cut or have no names, and would be over the limit if they match "
		       "the filter";
	return NULL;
}

static void name_sites(struct hl_report *report, const struct hl_process *view, struct hl_verdict *verdict)
{
	const struct hl_text_options *text = &report->options.text;
	struct hl_query query = { .cost = verdict->budget->cost,
		                  .rows = text->rows < 0 ? USUAL_ROWS : (size_t)text->rows,
		                  .stacks = text->stacks,
		                  .by_stack = !text->merge_stacks };

	hl_ranking_free(&verdict->sites);
	if (!view->details || verdict->figure <= verdict->limit)
		return;
	struct hl_blame *blame = hl_blame_new(&report->stacks, view->details);
	hl_blame_rank(blame, &query, &verdict->sites);
	hl_blame_free(blame);
}

/* Sites tell what a filter keeps, what is suppressed, and what a child has of its parent's. */
static bool rests_on_samples(const struct hl_process *view, enum hl_cost cost)
{
	return view->details && view->details->is_sampled &&
	       (view->details->filter.applied || cost == HL_COST_LEAKED_BYTES ||
	        (cost == HL_COST_PEAK_BYTES &&
	         (view->sum_is_estimate || (view->baseline && view->baseline->sum_is_estimate))));
}

static void judge(struct hl_report *report, const struct hl_process *view, struct hl_verdict *verdict)
{
	const struct hl_budget *budget = verdict->budget;
	const struct hl_process *old = view->baseline;
	/* A margin compares like with like. */
	bool suppress = view->details && (budget->form == HL_BUDGET_ABSOLUTE || !old ||
	                                  (!view->lacks_profiles && !old->lacks_profiles));
	struct reading now = read_side(view, budget->cost, suppress);
	int64_t before = old ? read_side(old, budget->cost, suppress).figure : 0;
	int64_t limit = hl_budget_limit(budget, before), room = hl_sum(limit, -now.figure);
	const char *doubt = doubt_of_view(report, view, budget, room);
	char *name = hl_doubts_name(view);

	if (doubt)
		hl_notes_add(&verdict->doubts, "%s %s", name, doubt);
	if (!view->details && hl_filter_is_set(&report->options.filter)) {
		free(name);
		return;
	}
	verdict->is_estimate |= rests_on_samples(view, budget->cost);
	verdict->judged++;
	verdict->has_sites |= view->details && own_costs(view, false).of[HL_COST_ALLOCS];
	verdict->over += room < 0;
	if (verdict->process && room >= hl_sum(verdict->limit, -verdict->figure)) {
		free(name);
		return;
	}
	free(verdict->process);
	verdict->process = name;
	verdict->figure = now.figure;
	verdict->suppressed = now.suppressed;
	verdict->old = before;
	verdict->limit = limit;
	verdict->has_stacks = view->details;
	verdict->is_sampled = view->details && view->details->is_sampled;
	verdict->is_new = old && old->absent;
	name_sites(report, view, verdict);
}

static enum hl_outcome outcome_of(const struct hl_verdict *verdict)
{
	/* A figure that is too low and still over a fixed limit is proof. Over a doubtful margin it is not.
	 */
	if (verdict->over && (verdict->budget->form == HL_BUDGET_ABSOLUTE || !verdict->doubts.count))
		return HL_OUTCOME_BROKEN;
	return verdict->doubts.count ? HL_OUTCOME_UNKNOWN : HL_OUTCOME_KEPT;
}

bool hl_verdicts_reach(struct hl_report *report)
{
	struct hl_verdicts *verdicts = &report->verdicts;
	size_t count;
	struct hl_subject *subjects = hl_view_subjects(report, &count);
	bool kept = true;

	verdicts->count = report->options.budgets.count;
	verdicts->items = hl_alloc(verdicts->count, sizeof *verdicts->items);
	for (size_t i = 0; i < verdicts->count; i++)
		verdicts->items[i].budget = &report->options.budgets.items[i];
	for (size_t n = 0; verdicts->count && n < count; n++) {
		const struct hl_process *view = hl_view_open(report, &subjects[n]);
		for (size_t i = 0; !view->absent && hl_process_has_figures(view) && i < verdicts->count; i++)
			judge(report, view, &verdicts->items[i]);
		hl_view_close(report, &subjects[n]);
		hl_progress("Checking budgets", n, count);
	}
	for (size_t i = 0; i < verdicts->count; i++) {
		struct hl_verdict *verdict = &verdicts->items[i];
		hl_doubts_find(report, verdict->budget, &verdict->doubts);
		/* That a function makes no allocation is worth a budget. For bytes, its name is more likely
		 * wrong. */
		if (hl_filter_is_set(&report->options.filter) && verdict->judged && !verdict->has_sites &&
		    verdict->budget->cost != HL_COST_ALLOCS)
			hl_notes_add(&verdict->doubts, "no stack matches the filter");
		verdict->outcome = outcome_of(verdict);
		kept &= verdict->outcome == HL_OUTCOME_KEPT;
	}
	return kept;
}
