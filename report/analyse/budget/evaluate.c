#include "report/analyse/budget/evaluate.h"

#include "report/analyse/budget/blockers.h"
#include "report/analyse/budget/check.h"
#include "report/analyse/view/open.h"
#include "report/model/unseen.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

enum { USUAL_ROWS = 5 };

static void name_sites(struct hl_report *report, const struct hl_view *view, struct hl_verdict *verdict)
{
	const struct hl_text_options *text = &report->options.text;
	struct hl_query query = { .cost = hl_gauges[verdict->budget->gauge].cost,
		                  .rows = text->rows < 0 ? USUAL_ROWS : (size_t)text->rows,
		                  .stacks = text->stacks,
		                  .by_stack = !text->merge_stacks };

	hl_ranking_free(&verdict->sites);
	if (!view->data || verdict->reading.figure <= verdict->limit)
		return;
	/* Stacks that broke it at another time than the process's peak may have held nothing at that. */
	if (verdict->budget->gauge == HL_GAUGE_PEAK && hl_view_is_filtered(view) &&
	    hl_reading_own_costs(view).of[HL_COST_HELD_BYTES] <= verdict->limit)
		query.cost = HL_COST_ALLOCATED_BYTES;
	struct hl_blame *blame = hl_blame_new(view->stacks, hl_view_heap(view));
	hl_blame_rank(blame, &query, &verdict->sites);
	hl_blame_free(blame);
}

static void judge(struct hl_report *report, const struct hl_view *view, size_t subject,
                  struct hl_verdict *verdict)
{
	struct hl_trial trial = hl_trial_begin(report, view, verdict->budget);
	/* To be broken, a margin is counted from the most that the old run may have had. */
	int64_t before = trial.old.is_estimate ? trial.old.figure : trial.old.bounds.high;
	int64_t limit = hl_budget_limit(verdict->budget, before), room = hl_sum(limit, -trial.now.figure);
	char *name = view->process ? hl_doubts_name(view->process) : hl_copy("the sum of all processes"),
	     *doubt = hl_trial_doubt(report, &trial, room);

	if (doubt)
		hl_string_list_add(&verdict->doubts, "%s %s", name, doubt);
	free(doubt);
	if (!view->data && hl_trial_is_filtered(report, verdict->budget)) {
		free(name);
		return;
	}
	verdict->is_estimate |= trial.now.is_estimate || trial.old.is_estimate;
	verdict->uses[subject] = (struct hl_budget_use){ true, trial.now.figure, limit };
	verdict->judged++;
	verdict->has_sites |= view->data && hl_reading_own_costs(view).of[HL_COST_ALLOCS];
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
	verdict->has_stacks = view->data;
	verdict->is_sampled = view->data && hl_view_is_sampled(view);
	verdict->is_new = view->old && view->old->scope == HL_OF_NOTHING;
	int64_t unseen = view->unseen.most_bytes;
	bool is_mostly_unseen =
		hl_view_has_much_unseen(view, unseen) && unseen > view->figures[HL_FIGURE_HELD];
	verdict->unseen_rss = verdict->budget->gauge == HL_GAUGE_RSS && is_mostly_unseen ? unseen : 0;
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
	for (size_t i = 0; i < verdicts->count; i++) {
		verdicts->items[i].budget = &report->options.budgets.items[i];
		verdicts->items[i].uses = hl_alloc(count, sizeof *verdicts->items[i].uses);
	}
	for (size_t n = 0; verdicts->count && n < count; n++) {
		const struct hl_view *view = hl_view_open(report, &subjects[n]);
		for (size_t i = 0;
		     view->scope != HL_OF_NOTHING && view->quality.has_figures && i < verdicts->count; i++)
			judge(report, view, n, &verdicts->items[i]);
		hl_view_close(report, &subjects[n]);
		hl_progress("Checking budgets", n, count);
	}
	for (size_t i = 0; i < verdicts->count; i++) {
		struct hl_verdict *verdict = &verdicts->items[i];
		hl_doubts_find(report, verdict->budget, &verdict->doubts);
		/* That a function makes no allocation is worth a budget. For bytes, its name is more likely
		 * wrong. */
		if (hl_trial_is_filtered(report, verdict->budget) && verdict->judged && !verdict->has_sites &&
		    verdict->budget->gauge != HL_GAUGE_ALLOCS)
			hl_string_list_add(&verdict->doubts, "no stack matches the filter");
		verdict->outcome = outcome_of(verdict);
		kept &= verdict->outcome == HL_OUTCOME_KEPT;
	}
	return kept;
}
