#include "report/analyse/verdict.h"

#include "report/analyse/doubts.h"
#include "report/analyse/view.h"
#include "report/model/unseen.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

enum { USUAL_ROWS = 5 };

/* One view against one budget. Without an old run, `old` is all zero. */
struct trial {
	const struct hl_budget *budget;
	const struct hl_process *view;
	struct hl_reading now, old;
};

static bool is_filtered(const struct hl_report *report, const struct hl_budget *budget)
{
	return hl_filter_is_set(&report->options.filter) && budget->gauge != HL_GAUGE_RSS;
}

static bool has_own_rules(const struct hl_details *details)
{
	for (size_t i = 0; i < details->rule_uses.count; i++)
		if (details->rule_uses.items[i].source != HL_RULE_BUILT_IN)
			return true;
	return false;
}

/* `room` is what is left below the limit. */
static const char *doubt_of_view(const struct hl_report *report, const struct trial *trial, int64_t room)
{
	const struct hl_process *view = trial->view;
	const struct hl_details *details = view->details;
	enum hl_cost cost = hl_gauges[trial->budget->gauge].cost;
	bool filtered = is_filtered(report, trial->budget),
	     is_margin = trial->budget->form != HL_BUDGET_ABSOLUTE;

	if (trial->budget->gauge == HL_GAUGE_RSS)
		return trial->now.unseen < 0 || (is_margin && trial->old.unseen < 0) ? "has no figure of RSS"
		                                                                     : NULL;
	if (hl_process_mixes_sizes(view) && is_margin && cost != HL_COST_ALLOCS)
		return "has requested bytes in one run, and usable ones in the other";
	if (!details)
		return filtered ? "has no call stacks to filter" : NULL;
	if (!hl_process_knows(view, cost) || (view->baseline && !hl_process_knows(view->baseline, cost)))
		return NULL; /* hl_doubts_find names the file that lacks it */
	if (!hl_details_know(details, cost))
		return "has no such figure in this view";
	if (filtered && view->profile.stale)
		return "has a profile that is older than its totals";
	if (details->unmatched && is_margin &&
	    (filtered || (cost == HL_COST_LEAKED_BYTES && has_own_rules(details))))
		return "lacks names in one run, so patterns do not match both alike";
	if (room >= 0 && details->filter.untested.of[cost] > room)
		return "has stacks that are cut or have no names, and would be over the limit if they match "
		       "the filter";
	return NULL;
}

/* A budget passes on the upper bound, and a margin is counted from the old run's lower one. */
static char *doubt_of_bounds(const struct trial *trial)
{
	const struct hl_budget *budget = trial->budget;
	int64_t limit = hl_budget_limit(budget, trial->old.bounds.low);

	if (trial->now.bounds.high <= limit)
		return NULL;
	char *range = hl_gauge_range(budget->gauge, trial->now.bounds);
	char *text = hl_format("may be over the limit of %s: %s, its figure is %s",
	                       hl_gauge_figure(budget->gauge, limit).text,
	                       trial->now.is_estimate || trial->old.is_estimate
	                               ? "by its samples"
	                               : "for the stacks that match, at any time",
	                       range);
	free(range);
	return text;
}

/* A margin compares like with like, so there only unseen memory that is new can break it. */
static char *doubt_of_unseen(const struct trial *trial)
{
	const struct hl_reading *now = &trial->now, *old = &trial->old;
	int64_t before = trial->budget->form == HL_BUDGET_ABSOLUTE || old->unseen < 0 ? 0 : old->unseen;

	if (now->unseen < 0)
		return hl_copy("has no figure of RSS to check its heap against (see --heap-only)");
	if (now->unseen - before < HL_UNSEEN_NOISE ||
	    hl_sum(now->bounds.high, now->unseen) <=
	            hl_budget_limit(trial->budget, hl_sum(old->bounds.low, before)))
		return NULL;
	return hl_format(
		"%s %s%s %s that heapline did not see, enough to break it (see --heap-only and --max-rss)",
		trial->budget->gauge == HL_GAUGE_LEAKED ? "ended with" : "held",
		now->is_unseen_bound ? "up to " : "", hl_size(now->unseen - before).text,
		before ? "more than in the old run" : "of memory");
}

static void add_doubts(const struct hl_report *report, const struct trial *trial, int64_t room,
                       const char *name, struct hl_notes *doubts)
{
	const char *of_view = doubt_of_view(report, trial, room);
	char *doubt = of_view ? hl_copy(of_view) : room >= 0 ? doubt_of_bounds(trial) : NULL;

	if (!doubt && room >= 0 && !report->options.heap_only)
		doubt = doubt_of_unseen(trial);
	if (doubt)
		hl_notes_add(doubts, "%s %s", name, doubt);
	free(doubt);
}

static void name_sites(struct hl_report *report, const struct hl_process *view, struct hl_verdict *verdict)
{
	const struct hl_text_options *text = &report->options.text;
	struct hl_query query = { .cost = hl_gauges[verdict->budget->gauge].cost,
		                  .rows = text->rows < 0 ? USUAL_ROWS : (size_t)text->rows,
		                  .stacks = text->stacks,
		                  .by_stack = !text->merge_stacks };

	hl_ranking_free(&verdict->sites);
	if (!view->details || verdict->reading.figure <= verdict->limit)
		return;
	/* Stacks that broke it at another time than the process's peak may have held nothing at that. */
	if (verdict->budget->gauge == HL_GAUGE_PEAK && view->details->filter.applied &&
	    hl_reading_own_costs(view).of[HL_COST_PEAK_BYTES] <= verdict->limit)
		query.cost = HL_COST_ALLOCATED_BYTES;
	struct hl_blame *blame = hl_blame_new(&report->stacks, view->details);
	hl_blame_rank(blame, &query, &verdict->sites);
	hl_blame_free(blame);
}

static struct trial begin_trial(const struct hl_report *report, const struct hl_process *view,
                                const struct hl_budget *budget)
{
	const struct hl_process *old = view->baseline;
	/* A margin compares like with like. */
	bool suppress = view->details && (budget->form == HL_BUDGET_ABSOLUTE || !old ||
	                                  (!view->lacks_profiles && !old->lacks_profiles));
	struct trial trial = { budget, view, .now = hl_reading_take(budget, view, &report->run, suppress) };

	if (old)
		trial.old = hl_reading_take(budget, old, &report->baseline, suppress);
	return trial;
}

static void judge(struct hl_report *report, const struct hl_process *view, struct hl_verdict *verdict)
{
	struct trial trial = begin_trial(report, view, verdict->budget);
	/* To be broken, a margin is counted from the most that the old run may have had. */
	int64_t before = trial.old.is_estimate ? trial.old.figure : trial.old.bounds.high;
	int64_t limit = hl_budget_limit(verdict->budget, before), room = hl_sum(limit, -trial.now.figure);
	char *name = hl_doubts_name(view);

	add_doubts(report, &trial, room, name, &verdict->doubts);
	if (!view->details && is_filtered(report, verdict->budget)) {
		free(name);
		return;
	}
	verdict->is_estimate |= trial.now.is_estimate || trial.old.is_estimate;
	verdict->judged++;
	verdict->has_sites |= view->details && hl_reading_own_costs(view).of[HL_COST_ALLOCS];
	verdict->over += room < 0;
	if (verdict->process && room >= hl_sum(verdict->limit, -verdict->reading.figure)) {
		free(name);
		return;
	}
	free(verdict->process);
	verdict->process = name;
	verdict->reading = trial.now;
	verdict->old = before;
	verdict->limit = limit;
	verdict->has_stacks = view->details;
	verdict->is_sampled = view->details && view->details->is_sampled;
	verdict->is_new = view->baseline && view->baseline->absent;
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
		if (is_filtered(report, verdict->budget) && verdict->judged && !verdict->has_sites &&
		    verdict->budget->gauge != HL_GAUGE_ALLOCS)
			hl_notes_add(&verdict->doubts, "no stack matches the filter");
		verdict->outcome = outcome_of(verdict);
		kept &= verdict->outcome == HL_OUTCOME_KEPT;
	}
	return kept;
}
