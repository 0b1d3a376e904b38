/* result.h: what became of each budget, as the report keeps it for the writers. */
#ifndef HL_ANALYSE_BUDGET_RESULT_H
#define HL_ANALYSE_BUDGET_RESULT_H

#include "report/analyse/blame/blame.h"
#include "report/analyse/budget/measure.h"

enum hl_outcome { HL_OUTCOME_KEPT, HL_OUTCOME_BROKEN, HL_OUTCOME_UNKNOWN };

/* What one process had, and was allowed. */
struct hl_budget_use {
	bool is_judged;
	int64_t figure, limit;
};

struct hl_verdict {
	const struct hl_budget *budget;
	enum hl_outcome outcome;
	struct hl_string_list doubts; /* with any, the budget is not kept */
	bool has_sites;               /* some stack was counted */
	int64_t judged, over;         /* processes */
	bool is_estimate;             /* it rests on sampled sites, for some process */
	struct hl_budget_use *uses;   /* for each of hl_view_subjects */

	/* Of the one that is furthest over its limit, or nearest to it. */
	char *process; /* NULL if none has figures */
	struct hl_reading reading;
	int64_t old, limit;
	int64_t unseen_rss; /* of a figure of RSS, the unseen part if that is more than the heap; else 0 */
	bool has_stacks, is_sampled, is_new;
	struct hl_ranking sites; /* if it is over: those that grew, or without an old run the largest */
};

struct hl_verdicts {
	struct hl_verdict *items;
	size_t count;
};

void hl_verdicts_free(struct hl_verdicts *verdicts);

/* One word, for programs. */
const char *hl_outcome_name(enum hl_outcome outcome);

#endif
