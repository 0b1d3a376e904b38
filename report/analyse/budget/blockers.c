#include "report/analyse/budget/blockers.h"

#include "report/model/unseen.h"
#include "report/util/figures.h"

#include <sys/param.h>

char *hl_blockers_process_name(const struct hl_process *process)
{
	if (!process)
		return hl_copy("the sum of all processes");
	if (process->record.rank >= 0)
		return hl_format("rank %d (%s)", process->record.rank, hl_process_path(process));
	return process->record.pid >= 0
	               ? hl_format("pid %d (%s)", process->record.pid, hl_process_path(process))
	               : hl_copy(hl_process_path(process));
}

static void add_about(struct hl_string_list *blockers, const char *before, const struct hl_process *process,
                      const char *after)
{
	char *name = hl_blockers_process_name(process);

	hl_string_list_add(blockers, "%s%s %s", before, name, after);
	free(name);
}

/* The first reason that applies, as words that follow the process's name, or NULL. */
static const char *blocker_of_process(const struct hl_process *process, enum hl_metric metric)
{
	uint32_t losses = process->profile.losses, flags = process->profile.flags;

	if (metric != HL_METRIC_RSS && !hl_process_knows(process, hl_metrics[metric].cost))
		return "is from a file that lacks this figure";
	if (process->importer) /* a file that is cut short has a diagnostic */
		return metric == HL_METRIC_RSS && process->record.vmhwm_bytes >= 0
		               ? "has only samples of its RSS, which may miss the peak"
		               : NULL;
	if (process->never_seen)
		return "was never seen by heapline, or could not write";
	if (process->successor_unseen)
		return "was replaced by a program that heapline did not see";
	if (hl_loss_blocker(losses, flags, HL_LOSES_PROCESSES))
		return hl_loss_blocker(losses, flags, HL_LOSES_PROCESSES);
	if (hl_end_blocker(process))
		return hl_end_blocker(process);
	if (metric == HL_METRIC_RSS)
		return process->rss_is_old && !process->exit.max_rss_bytes
		               ? "has only an earlier sample of its RSS"
		               : NULL;
	return hl_loss_blocker(losses, flags, metric == HL_METRIC_ALLOCS ? HL_LOSES_CALLS : HL_LOSES_BYTES);
}

static void add_of_run(const struct hl_run *run, const char *prefix, enum hl_metric metric,
                       struct hl_string_list *blockers)
{
	for (size_t i = 0; i < run->processes.count; i++) {
		const char *blocker = blocker_of_process(&run->processes.items[i], metric);
		if (blocker)
			add_about(blockers, prefix, &run->processes.items[i], blocker);
	}
}

static void add_of_lost_children(const struct hl_run *run, struct hl_string_list *blockers)
{
	for (size_t i = 0; i < run->processes.count; i++) {
		uint32_t count = run->processes.items[i].unseen_children.of_unknown_size;
		if (!count)
			continue;
		add_about(blockers, "", &run->processes.items[i], "started");
		hl_append(&blockers->items[blockers->count - 1],
		          " %u process%s that left no record, and whose size is not known", count,
		          count == 1 ? "" : "es");
	}
}

/* Processes that only the old run has. A helper may rightly be gone, but if a rank or the heaviest process is
 * missing, the new run more likely failed to start it. */
static void add_of_vanished(const struct hl_report *report, struct hl_string_list *blockers)
{
	for (size_t i = report->run.processes.count; i < report->subjects.count; i++) {
		const struct hl_process *old = report->subjects.items[i].old;
		if (old == report->baseline_job.highest || (old->first && old->record.rank >= 0))
			add_about(blockers, "the new run has nothing like ", old, "of the old one");
	}
}

static void add_diagnostics(const struct hl_diagnostics *list, enum hl_severity severity,
                            struct hl_string_list *blockers)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct hl_diagnostic_row *row = &hl_diagnostic_rows[list->items[i].code];
		if (row->severity == severity && row->blocks_budget)
			hl_string_list_add(blockers, "%s", list->items[i].text);
	}
}

void hl_blockers_find(const struct hl_report *report, const struct hl_budget *budget,
                      struct hl_string_list *blockers)
{
	const struct hl_diagnostics *warnings = &report->job.warnings;

	add_diagnostics(&report->run.diagnostics, HL_SEVERITY_ERROR, blockers);
	add_diagnostics(&report->run.diagnostics, HL_SEVERITY_NOTE, blockers);
	for (size_t i = 0; i < warnings->count; i++)
		if (hl_diagnostic_rows[warnings->items[i].code].blocks_budget)
			hl_string_list_add_once(blockers, warnings->items[i].text);
	add_of_run(&report->run, "", budget->metric, blockers);
	add_of_run(&report->baseline, "old run: ", budget->metric, blockers);
	if (hl_options_check_unseen(&report->options, budget))
		add_of_lost_children(&report->run, blockers);
	add_of_vanished(report, blockers);
}

struct hl_check hl_check_begin(const struct hl_report *report, const struct hl_view *view,
                               const struct hl_budget *budget)
{
	const struct hl_view *old = view->old;
	/* Suppressions need stacks. For a margin they are applied to both runs or to neither. */
	bool suppress =
		view->data && (budget->form == HL_BUDGET_ABSOLUTE || !old || !hl_view_lacks_profiles(view));
	struct hl_check check = { budget, view, .now = hl_measure(budget, view, &report->run, suppress) };

	if (old)
		check.old = hl_measure(budget, old, &report->baseline, suppress);
	return check;
}

bool hl_budget_is_filtered(const struct hl_report *report, const struct hl_budget *budget)
{
	return hl_filter_is_set(&report->options.filter) && !hl_metrics[budget->metric].ignores_filter;
}

static bool has_own_rules(const struct hl_view *view)
{
	for (size_t i = 0; i < view->rule_uses.count; i++)
		if (view->rule_uses.items[i].source != HL_RULE_BUILT_IN)
			return true;
	return false;
}

static const char *blocker_of_pools(const struct hl_view *view)
{
	if (!view->data || hl_view_lacks_profiles(view))
		return "has no profile, and only that has the pools";
	for (const struct hl_view *side = view; side; side = side->old) {
		if (side->importer || !hl_view_setting(side, HL_OPT_C_POOLS))
			return side == view ? "did not record its pools"
			                    : "did not record its pools in the old run";
		if (side->quality.flags & HL_FLAG_POOLS_LOST)
			return "lacks some blocks of its pools";
		if (side->quality.sites_are_stale)
			return "has a profile that is older than its totals";
	}
	return NULL;
}

static const char *blocker_of_view(const struct hl_report *report, const struct hl_check *check, int64_t room)
{
	const struct hl_view *view = check->view;
	enum hl_cost cost = hl_metrics[check->budget->metric].cost;
	bool filtered = hl_budget_is_filtered(report, check->budget),
	     is_margin = check->budget->form != HL_BUDGET_ABSOLUTE;

	if (check->budget->metric == HL_METRIC_RSS)
		return check->now.unseen < 0 || (is_margin && check->old.unseen < 0) ? "has no figure of RSS"
		                                                                     : NULL;
	if (check->budget->metric == HL_METRIC_POOLED)
		return blocker_of_pools(view);
	if (hl_view_mixes_sizes(view) && is_margin && cost != HL_COST_ALLOCS)
		return "has requested bytes in one run, and usable ones in the other";
	if (!view->data)
		return filtered ? "has no call stacks to filter" : NULL;
	if (!hl_view_knows(view, cost) || (view->old && !hl_view_knows(view->old, cost)))
		return NULL; /* hl_blockers_find names the file that lacks it */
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

/* To pass, the upper bound must be within the limit, with a margin counted from the old run's lower bound. */
static char *blocker_of_bounds(const struct hl_check *check)
{
	const struct hl_budget *budget = check->budget;
	int64_t limit = hl_budget_limit(budget, check->old.bounds.low);

	if (check->now.bounds.high <= limit)
		return NULL;
	char *range = hl_metric_range(budget->metric, check->now.bounds);
	char *text = hl_format("may be over the limit of %s: %s, its figure is %s",
	                       hl_metric_figure(budget->metric, limit).text,
	                       budget->metric == HL_METRIC_RSS ? "after its last sample"
	                       : check->now.is_estimate || check->old.is_estimate
	                               ? "by its samples"
	                               : "for the stacks that match, at any time",
	                       range);
	if (budget->metric == HL_METRIC_PEAK && !check->now.is_estimate && !check->old.is_estimate)
		hl_append(&text, ". A heapline_dump before and after their work narrows that");
	free(range);
	return text;
}

/* If the old run's unseen memory is only roughly known, it is taken as the new run's, less the rise of the
 * RSS beyond the heap. */
static int64_t unseen_in_old_run(const struct hl_check *check)
{
	const struct hl_measurement *now = &check->now, *old = &check->old;

	return MAX(old->is_unseen_rough ? now->unseen - MAX(now->beyond_heap - old->beyond_heap, 0)
	                                : old->unseen,
	           0);
}

static bool may_break(const struct hl_check *check, int64_t unseen, int64_t unseen_before)
{
	return unseen - unseen_before >= HL_UNSEEN_NOISE &&
	       hl_sum(check->now.bounds.high, unseen) >
	               hl_budget_limit(check->budget, hl_sum(check->old.bounds.low, unseen_before));
}

bool hl_check_may_break_unseen(const struct hl_check *check)
{
	return may_break(check, check->now.unseen,
	                 check->budget->form == HL_BUDGET_ABSOLUTE ? 0 : unseen_in_old_run(check));
}

/* Unseen memory may be heap. It can break a margin only as far as it exceeds that of the old run. */
static char *blocker_of_unseen(const struct hl_check *check)
{
	const struct hl_measurement *now = &check->now, *old = &check->old;
	bool is_margin = check->budget->form != HL_BUDGET_ABSOLUTE;
	int64_t before = is_margin ? unseen_in_old_run(check) : 0;

	if (now->unseen < 0)
		return hl_copy("has no figure of RSS to check its heap against (see --heap-only)");
	if (!hl_check_may_break_unseen(check))
		return may_break(check, hl_sum(now->unseen, now->late),
		                 is_margin ? hl_sum(before, old->late) : 0)
		               ? hl_copy("may have filled its mappings after its last sample of RSS, enough "
		                         "to break it (see --heap-only)")
		               : NULL;
	return hl_format(
		"%s %s%s %s that heapline did not see, enough to break it (see --heap-only and --max-rss)",
		check->budget->metric == HL_METRIC_LEAKED ? "ended with" : "held",
		now->is_unseen_estimate ? "about " : "", hl_size(now->unseen - before).text,
		before ? "more than in the old run" : "of memory");
}

/* A child without a record is held to the whole limit, like any process. In a sum, it adds to the sum's
 * figure. */
static char *blocker_of_child(const struct hl_check *check)
{
	const struct hl_measurement *now = &check->now, *old = &check->old;
	int64_t figure = now->child, before = check->budget->form == HL_BUDGET_ABSOLUTE ? 0 : old->child;
	const char *hint = check->budget->metric == HL_METRIC_RSS ? "" : " (see --heap-only)";

	if (figure - before < HL_UNSEEN_NOISE)
		return NULL;
	if (check->view->sum_count) {
		figure = hl_sum(figure, hl_sum(now->bounds.high, now->unseen));
		before = hl_sum(before, hl_sum(old->bounds.low, old->unseen));
	}
	if (figure <= hl_budget_limit(check->budget, before))
		return NULL;
	if (check->view->sum_count)
		return hl_format("lacks children that left no record, and may be large enough to break it%s",
		                 hint);
	char *text = hl_unseen_describe_child(check->view->process);
	hl_append(&text, "%s", hint);
	return text;
}

/* For a figure that is over its margin. Memory that was unseen in the old run may be counted as heap in the
 * new one, as Python's objects are when only the old run had --summary-only. */
static char *blocker_of_rise(const struct hl_check *check)
{
	const struct hl_measurement *now = &check->now, *old = &check->old;

	if (check->budget->form == HL_BUDGET_ABSOLUTE || now->unseen < 0 ||
	    old->unseen - now->unseen < HL_UNSEEN_NOISE ||
	    hl_sum(now->figure, now->unseen) >
	            hl_budget_limit(check->budget, hl_sum(old->figure, old->unseen)))
		return NULL;
	return hl_format(
		"had %s more unseen memory in the old run, which may be what has risen (see --heap-only)",
		hl_size(old->unseen - now->unseen).text);
}

void hl_check_add_blocker(const struct hl_report *report, const struct hl_check *check, int64_t room,
                          struct hl_string_list *blockers)
{
	const char *of_view = blocker_of_view(report, check, room);
	bool checks_unseen = hl_options_check_unseen(&report->options, check->budget);
	char *blocker = of_view ? hl_copy(of_view) : room >= 0 ? blocker_of_bounds(check) : NULL;

	if (!blocker && checks_unseen)
		blocker = room < 0 ? blocker_of_rise(check) : blocker_of_unseen(check);
	if (!blocker && checks_unseen && room >= 0)
		blocker = blocker_of_child(check);
	if (blocker)
		add_about(blockers, "", check->view->process, blocker);
	free(blocker);
}
