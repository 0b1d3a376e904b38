/* evaluate.h: checks a run against its budgets: each process by itself, or with --merge their sum. */
#ifndef HL_ANALYSE_BUDGET_EVALUATE_H
#define HL_ANALYSE_BUDGET_EVALUATE_H

#include "report/analyse/blame/blame.h"
#include "report/analyse/budget/measure.h"

enum hl_budget_status { HL_BUDGET_KEPT, HL_BUDGET_BROKEN, HL_BUDGET_UNKNOWN };
extern const char *const hl_budget_status_names[]; /* for JSON */

/* What one process had, and was allowed. */
struct hl_budget_use {
	bool is_checked;
	int64_t figure, limit;
};

struct hl_budget_result {
	const struct hl_budget *budget;
	enum hl_budget_status status;
	struct hl_string_list blockers; /* with any, the budget is not kept */
	bool has_sites;                 /* some stack was counted */
	int64_t checked, over;          /* the processes that were checked, and those over the limit */
	bool is_estimate;               /* it rests on sampled sites, for some process */
	struct hl_budget_use *uses;     /* for each of hl_view_subjects */

	/* The rest is about the process that is furthest over its limit, or else nearest to it. */
	char *process; /* its name; NULL if no process has figures */
	struct hl_measurement measured;
	int64_t old, limit; /* `old` is the old run's figure, from which a margin is counted */
	int64_t unseen_rss; /* for --max-rss, the unseen memory if it exceeds the heap; else 0 */
	bool has_stacks, is_sampled, is_new;
	bool is_blocked_by_unseen;
	struct hl_ranking sites; /* those that grew, or without an old run the largest */
	enum hl_ranked {
		HL_RANKED_BLOCKS,   /* it is over the limit */
		HL_RANKED_RESIDENT, /* its RSS is, and much of that is estimated pages or shared memory */
		HL_RANKED_PAGES,    /* it is not, but its estimated pages could break the budget */
	} ranked;
};

struct hl_budget_results {
	struct hl_budget_result *items;
	size_t count;
};

struct hl_report;

/* Fills report->budget_results. Returns whether every budget is kept. */
bool hl_budgets_evaluate(struct hl_report *report);
void hl_budget_results_free(struct hl_budget_results *results);

#endif
