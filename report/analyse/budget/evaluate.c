#include "report/analyse/budget/evaluate.h"

#include "report/analyse/budget/blockers.h"
#include "report/analyse/view/combined.h"
#include "report/analyse/view/open.h"
#include "report/model/totals.h"
#include "report/util/figures.h"
#include "report/util/progress.h"

enum { USUAL_ROWS = 5 };

const char *const hl_budget_status_names[] = {
	[HL_BUDGET_KEPT] = "kept",
	[HL_BUDGET_BROKEN] = "broken",
	[HL_BUDGET_UNKNOWN] = "unknown",
};

/* NULL if the view has no sites of what the budget limits. */
static const struct hl_site_table *table_of(const struct hl_view *view, const struct hl_budget *budget)
{
	return view->data ? view->data->tables[hl_metrics[budget->metric].space] : NULL;
}

/* Whether estimated pages keep a budget for the heap from passing. */
static bool is_blocked_by_pages(const struct hl_view *view, const struct hl_budget_result *result)
{
	return view->data && view->data->tables[HL_SPACE_PAGES] && result->budget->metric != HL_METRIC_RSS &&
	       result->is_blocked_by_unseen;
}

/* What is resident: the heap, any estimated pages, and shared memory. To be freed. */
static struct hl_site_table *sites_of_rss(const struct hl_view *view)
{
	const struct hl_site_table *combined = hl_view_combined(view);
	struct hl_site_table *table = hl_sites_new(HL_SPACE_HEAP);

	for (size_t i = 0; i < combined->sites.count; i++)
		hl_sites_add(table, hl_sites_at(combined, i)->node, &hl_sites_at(combined, i)->costs);
	hl_combined_add_shared(table, view);
	return table;
}

/* Ranks the sites of a view that is over its limit, or may be so by its estimated pages. */
static void rank_sites(struct hl_report *report, const struct hl_view *view, struct hl_budget_result *result)
{
	const struct hl_text_options *text = &report->options.text;
	struct hl_query query = { .cost = hl_metrics[result->budget->metric].cost,
		                  .rows = text->rows < 0 ? USUAL_ROWS : (size_t)text->rows,
		                  .stacks = text->stacks,
		                  .by_stack = !text->merge_stacks };
	const struct hl_site_table *table = table_of(view, result->budget);
	struct hl_site_table *of_rss = NULL;

	hl_ranking_free(&result->sites);
	result->ranked = HL_RANKED_BLOCKS;
	if (result->measured.figure <= result->limit) {
		table = is_blocked_by_pages(view, result) ? view->data->tables[HL_SPACE_PAGES] : NULL;
		result->ranked = HL_RANKED_PAGES;
	} else if (table && result->budget->metric == HL_METRIC_RSS &&
	           (view->combined.sites ||
	            hl_matters_beside_heap(view->footprint.shared_bytes, view->figures[HL_FIGURE_HELD]))) {
		table = of_rss = sites_of_rss(view);
		result->ranked = HL_RANKED_RESIDENT;
	} else if (table && result->budget->metric == HL_METRIC_PEAK && hl_view_is_filtered(view) &&
	           hl_measure_own_costs(view).of[HL_COST_HELD_BYTES] <= result->limit) {
		/* The matching stacks were over the limit at another time than the process's peak. What they
		 * held at the peak would not show why. */
		query.cost = HL_COST_ALLOCATED_BYTES;
	}
	if (!table)
		return;
	struct hl_blame *blame = hl_blame_new(view->stacks, table);
	hl_blame_rank(blame, &query, &result->sites);
	hl_blame_free(blame);
	hl_sites_free(of_rss);
}

/* Adds a view to the result, which keeps the details of the view with the least room. */
static void check_view(struct hl_report *report, const struct hl_view *view, size_t subject,
                       struct hl_budget_result *result)
{
	struct hl_check check = hl_check_begin(report, view, result->budget);
	/* To be broken, a margin must be exceeded even from the most that the old run may have had. */
	int64_t before = check.old.is_estimate ? check.old.figure : check.old.bounds.high;
	int64_t limit = hl_budget_limit(result->budget, before), room = hl_sum(limit, -check.now.figure);

	hl_check_add_blocker(report, &check, room, &result->blockers);
	if (!view->data && hl_budget_is_filtered(report, result->budget))
		return;
	result->is_estimate |= check.now.is_estimate || check.old.is_estimate;
	result->uses[subject] = (struct hl_budget_use){ true, check.now.figure, limit };
	result->checked++;
	if (result->budget->metric == HL_METRIC_POOLED)
		result->has_sites |= check.now.figure > 0;
	else
		result->has_sites |=
			view->data && (hl_measure_own_costs(view).of[HL_COST_ALLOCS] || view->combined.sites);
	result->over += room < 0;
	bool is_blocked = room >= 0 && hl_options_check_unseen(&report->options, result->budget) &&
	                  hl_check_may_break_unseen(&check);
	/* Of those within the limit, one whose unseen memory could break it comes nearer than any other. */
	if (result->process && (!result->over && is_blocked != result->is_blocked_by_unseen
	                                ? !is_blocked
	                                : room >= hl_sum(result->limit, -result->measured.figure)))
		return;
	result->is_blocked_by_unseen = is_blocked;
	free(result->process);
	result->process = hl_blockers_process_name(view->process);
	result->measured = check.now;
	result->old = before;
	result->limit = limit;
	result->has_stacks = view->data;
	result->is_sampled = hl_view_is_sampled(view);
	result->is_new = view->old && view->old->scope == HL_OF_NOTHING;
	int64_t pages = view->combined.sites ? hl_totals_of(view).of[HL_TOTAL_PAGES].value : 0;
	int64_t unseen = hl_sum(view->unseen.most_bytes, -pages);
	bool is_mostly_unseen = hl_view_has_much_unseen(view, unseen) &&
	                        unseen > hl_sum(view->figures[HL_FIGURE_HELD], pages);
	result->unseen_rss = result->budget->metric == HL_METRIC_RSS && is_mostly_unseen ? unseen : 0;
	rank_sites(report, view, result);
}

static enum hl_budget_status status_of(const struct hl_budget_result *result)
{
	/* A blocker means that a figure may be too low. One that is over a fixed limit all the same breaks
	 * it. With a margin, the figure that is too low may be the old run's. */
	if (result->over && (result->budget->form == HL_BUDGET_ABSOLUTE || !result->blockers.count))
		return HL_BUDGET_BROKEN;
	return result->blockers.count ? HL_BUDGET_UNKNOWN : HL_BUDGET_KEPT;
}

bool hl_budgets_evaluate(struct hl_report *report)
{
	struct hl_budget_results *results = &report->budget_results;
	size_t count;
	struct hl_subject *subjects = hl_view_subjects(report, &count);
	bool kept = true;

	results->count = report->options.budgets.count;
	results->items = hl_alloc(results->count, sizeof *results->items);
	for (size_t i = 0; i < results->count; i++) {
		results->items[i].budget = &report->options.budgets.items[i];
		results->items[i].uses = hl_alloc(count, sizeof *results->items[i].uses);
	}
	for (size_t n = 0; results->count && n < count; n++) {
		const struct hl_view *view = hl_view_open(report, &subjects[n]);
		for (size_t i = 0;
		     view->scope != HL_OF_NOTHING && view->quality.has_figures && i < results->count; i++)
			check_view(report, view, n, &results->items[i]);
		hl_view_close(report, &subjects[n]);
		hl_progress("Checking budgets", n, count);
	}
	for (size_t i = 0; i < results->count; i++) {
		struct hl_budget_result *result = &results->items[i];
		hl_blockers_find(report, result->budget, &result->blockers);
		/* A filter that matches nothing is likely misspelled. Only with --max-allocs can it be meant,
		 * to assert that a function never allocates. */
		if (hl_budget_is_filtered(report, result->budget) && result->checked && !result->has_sites &&
		    result->budget->metric != HL_METRIC_ALLOCS)
			hl_string_list_add(&result->blockers, "no stack matches the filter");
		/* A build without the calls would otherwise pass for good. */
		if (result->budget->metric == HL_METRIC_POOLED && !result->has_sites &&
		    !result->blockers.count)
			hl_string_list_add(&result->blockers, "no process has told of a block in a pool");
		result->status = status_of(result);
		kept &= result->status == HL_BUDGET_KEPT;
	}
	return kept;
}

void hl_budget_results_free(struct hl_budget_results *results)
{
	for (size_t i = 0; i < results->count; i++) {
		free(results->items[i].uses);
		free(results->items[i].process);
		hl_string_list_free(&results->items[i].blockers);
		hl_ranking_free(&results->items[i].sites);
	}
	free(results->items);
}
