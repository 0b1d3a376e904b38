/* settings.h: what the user asks of a report. */
#ifndef HL_ANALYSE_VIEW_SETTINGS_H
#define HL_ANALYSE_VIEW_SETTINGS_H

#include "report/analyse/blame/owners.h"
#include "report/analyse/budget/budget.h"
#include "report/analyse/leaks/suppress.h"
#include "report/analyse/view/aggregate.h"
#include "report/analyse/view/filter.h"
#include "report/model/moment_spec.h"
#include "report/symbols/search.h"

enum hl_section {
	HL_SECTION_PEAK,
	HL_SECTION_LEAKS,
	HL_SECTION_CALLS,
	HL_SECTION_TEMPORARY,
	HL_SECTION_ALLOCATED,
	HL_SECTION_COUNT,
};

struct hl_text_options {
	bool sections[HL_SECTION_COUNT];
	bool shorten_templates, merge_stacks, print_suppressions;
	bool threads, tags, sizes, dumps, globals; /* any of these takes the place of the sections */
	int rows;   /* of each section; -1 for as many as keep the report short */
	int stacks; /* whole ones for each row; -1 for its callers in brief */
};

struct hl_report_options {
	int top;       /* rows in the tables of a job */
	int rank, pid; /* only these; -1 for any */
	bool merge;
	bool merges_running; /* only those processes that have not ended */
	struct hl_search search;
	struct hl_string_list baselines; /* the inputs of the old run */
	struct hl_moment_spec at, between[2];
	bool growth; /* `between` is then the window to look at */
	struct hl_filter filter;
	struct hl_owner_patterns owners;
	struct hl_suppress_options suppress;
	HL_ARRAY(struct hl_budget) budgets;
	bool heap_only; /* budgets for the heap are not checked against RSS */
	struct hl_text_options text;
	enum hl_cost flame_cost; /* HL_COST_COUNT unless it was given */
	double massif_threshold; /* in percent */
	int massif_frequency;
	bool wants_threads; /* some output needs the profile's threading */
	bool wants_trace, exports_history, omits_sources;
	struct hl_aggregation aggregation;
	int indent, stack_tree; /* of the JSON; -1 for what the run was recorded with */
};

/* Whether memory and children that heapline did not see count against that budget. */
static inline bool hl_options_check_unseen(const struct hl_report_options *options,
                                           const struct hl_budget *budget)
{
	return budget->metric == HL_METRIC_RSS ||
	       ((budget->metric == HL_METRIC_PEAK || budget->metric == HL_METRIC_LEAKED) &&
	        !options->heap_only);
}

static inline bool hl_options_want_tables(const struct hl_report_options *options)
{
	return options->text.threads || options->text.tags || options->text.sizes || options->text.dumps ||
	       options->text.globals;
}

static inline bool hl_options_want_history(const struct hl_report_options *options)
{
	return options->growth || hl_moment_needs_history(options->at) ||
	       hl_moment_needs_history(options->between[0]) || hl_moment_needs_history(options->between[1]);
}

static inline bool hl_options_want_interval(const struct hl_report_options *options)
{
	return options->between[0].kind && !options->growth;
}

static inline bool hl_options_want_moments(const struct hl_report_options *options)
{
	return options->at.kind || hl_options_want_interval(options);
}

#endif
