#include "report/analyse/budget/check.h"

#include "report/model/unseen.h"
#include "report/util/figures.h"

#include <sys/param.h>

struct hl_trial hl_trial_begin(const struct hl_report *report, const struct hl_view *view,
                               const struct hl_budget *budget)
{
	const struct hl_view *old = view->old;
	/* A margin compares like with like. */
	bool suppress =
		view->data && (budget->form == HL_BUDGET_ABSOLUTE || !old || !hl_view_lacks_profiles(view));
	struct hl_trial trial = { budget, view,
		                  .now = hl_reading_take(budget, view, &report->run, suppress) };

	if (old)
		trial.old = hl_reading_take(budget, old, &report->baseline, suppress);
	return trial;
}

bool hl_trial_is_filtered(const struct hl_report *report, const struct hl_budget *budget)
{
	return hl_filter_is_set(&report->options.filter) && budget->gauge != HL_GAUGE_RSS;
}

static bool has_own_rules(const struct hl_view *view)
{
	for (size_t i = 0; i < view->rule_uses.count; i++)
		if (view->rule_uses.items[i].source != HL_RULE_BUILT_IN)
			return true;
	return false;
}

static const char *doubt_of_view(const struct hl_report *report, const struct hl_trial *trial, int64_t room)
{
	const struct hl_view *view = trial->view;
	enum hl_cost cost = hl_gauges[trial->budget->gauge].cost;
	bool filtered = hl_trial_is_filtered(report, trial->budget),
	     is_margin = trial->budget->form != HL_BUDGET_ABSOLUTE;

	if (trial->budget->gauge == HL_GAUGE_RSS)
		return trial->now.unseen < 0 || (is_margin && trial->old.unseen < 0) ? "has no figure of RSS"
		                                                                     : NULL;
	if (hl_view_mixes_sizes(view) && is_margin && cost != HL_COST_ALLOCS)
		return "has requested bytes in one run, and usable ones in the other";
	if (!view->data)
		return filtered ? "has no call stacks to filter" : NULL;
	if (!hl_view_knows(view, cost) || (view->old && !hl_view_knows(view->old, cost)))
		return NULL; /* hl_doubts_find names the file that lacks it */
	if (!hl_sites_know(hl_view_heap(view), cost))
		return "has no such figure in this view";
	if (filtered && view->quality.sites_are_stale)
		return "has a profile that is older than its totals";
	if (view->has_unmatched_sites && is_margin &&
	    (filtered || (cost == HL_COST_LIVE_BYTES && has_own_rules(view))))
		return "lacks names in one run, so patterns do not match both alike";
	if (room >= 0 && hl_view_heap(view)->untested.of[cost] > room)
		return "has stacks that are cut or have no names, and would be over the limit if they match "
		       "the filter";
	return NULL;
}

/* A budget passes on the upper bound, and a margin is counted from the old run's lower one. */
static char *doubt_of_bounds(const struct hl_trial *trial)
{
	const struct hl_budget *budget = trial->budget;
	int64_t limit = hl_budget_limit(budget, trial->old.bounds.low);

	if (trial->now.bounds.high <= limit)
		return NULL;
	char *range = hl_gauge_range(budget->gauge, trial->now.bounds);
	char *text = hl_format("may be over the limit of %s: %s, its figure is %s",
	                       hl_gauge_figure(budget->gauge, limit).text,
	                       budget->gauge == HL_GAUGE_RSS ? "after its last sample"
	                       : trial->now.is_estimate || trial->old.is_estimate
	                               ? "by its samples"
	                               : "for the stacks that match, at any time",
	                       range);
	if (budget->gauge == HL_GAUGE_PEAK && !trial->now.is_estimate && !trial->old.is_estimate)
		hl_append(&text, ". A heapline_dump before and after their work narrows that");
	free(range);
	return text;
}

/* A rough figure cannot be compared with the new run's. Then the rise of RSS tells how much of that is new.
 */
static int64_t unseen_in_old_run(const struct hl_trial *trial)
{
	const struct hl_reading *now = &trial->now, *old = &trial->old;

	return MAX(old->is_unseen_rough ? now->unseen - MAX(now->beyond_heap - old->beyond_heap, 0)
	                                : old->unseen,
	           0);
}

static bool may_break(const struct hl_trial *trial, int64_t unseen, int64_t unseen_before)
{
	return unseen - unseen_before >= HL_UNSEEN_NOISE &&
	       hl_sum(trial->now.bounds.high, unseen) >
	               hl_budget_limit(trial->budget, hl_sum(trial->old.bounds.low, unseen_before));
}

/* A margin compares like with like, so there only unseen memory that is new can break it. */
static char *doubt_of_unseen(const struct hl_trial *trial)
{
	const struct hl_reading *now = &trial->now, *old = &trial->old;
	bool is_margin = trial->budget->form != HL_BUDGET_ABSOLUTE;
	int64_t before = is_margin ? unseen_in_old_run(trial) : 0;

	if (now->unseen < 0)
		return hl_copy("has no figure of RSS to check its heap against (see --heap-only)");
	if (!may_break(trial, now->unseen, before))
		return may_break(trial, hl_sum(now->unseen, now->late),
		                 is_margin ? hl_sum(before, old->late) : 0)
		               ? hl_copy("may have filled its mappings after its last sample of RSS, enough "
		                         "to break it (see --heap-only)")
		               : NULL;
	return hl_format(
		"%s %s%s %s that heapline did not see, enough to break it (see --heap-only and --max-rss)",
		trial->budget->gauge == HL_GAUGE_LEAKED ? "ended with" : "held",
		now->is_unseen_estimate ? "about " : "", hl_size(now->unseen - before).text,
		before ? "more than in the old run" : "of memory");
}

/* A child is a process of its own, so it has the whole limit. In a sum, it adds to the rest. */
static char *doubt_of_child(const struct hl_trial *trial)
{
	const struct hl_reading *now = &trial->now, *old = &trial->old;
	int64_t figure = now->child, before = trial->budget->form == HL_BUDGET_ABSOLUTE ? 0 : old->child;
	const char *hint = trial->budget->gauge == HL_GAUGE_RSS ? "" : " (see --heap-only)";

	if (figure - before < HL_UNSEEN_NOISE)
		return NULL;
	if (trial->view->sum_count) {
		figure = hl_sum(figure, hl_sum(now->bounds.high, now->unseen));
		before = hl_sum(before, hl_sum(old->bounds.low, old->unseen));
	}
	if (figure <= hl_budget_limit(trial->budget, before))
		return NULL;
	if (trial->view->sum_count)
		return hl_format("lacks children that left no record, and may be large enough to break it%s",
		                 hint);
	char *text = hl_unseen_describe_child(trial->view->process);
	hl_append(&text, "%s", hint);
	return text;
}

/* Memory that the old run did not see may be heap in the new one, as Python's objects are after
 * --summary-only. */
static char *doubt_of_rise(const struct hl_trial *trial)
{
	const struct hl_reading *now = &trial->now, *old = &trial->old;

	if (trial->budget->form == HL_BUDGET_ABSOLUTE || now->unseen < 0 ||
	    old->unseen - now->unseen < HL_UNSEEN_NOISE ||
	    hl_sum(now->figure, now->unseen) >
	            hl_budget_limit(trial->budget, hl_sum(old->figure, old->unseen)))
		return NULL;
	return hl_format(
		"had %s more unseen memory in the old run, which may be what has risen (see --heap-only)",
		hl_size(old->unseen - now->unseen).text);
}

char *hl_trial_doubt(const struct hl_report *report, const struct hl_trial *trial, int64_t room)
{
	const char *of_view = doubt_of_view(report, trial, room);
	bool checks_unseen = hl_options_check_unseen(&report->options, trial->budget);

	if (of_view)
		return hl_copy(of_view);
	if (room < 0)
		return checks_unseen ? doubt_of_rise(trial) : NULL;
	char *doubt = doubt_of_bounds(trial);
	if (doubt || !checks_unseen)
		return doubt;
	doubt = doubt_of_unseen(trial);
	return doubt ? doubt : doubt_of_child(trial);
}
