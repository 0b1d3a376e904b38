/* settings.h: what the user asks of a report. */
#ifndef HL_ANALYSE_SETTINGS_H
#define HL_ANALYSE_SETTINGS_H

#include "report/analyse/budget.h"
#include "report/analyse/filter.h"
#include "report/analyse/suppress.h"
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
	int rows;   /* of each section; -1 for as many as keep the report short */
	int stacks; /* whole ones for each row; -1 for its callers in brief */
};

struct hl_report_options {
	int top;       /* rows in the tables of a job */
	int rank, pid; /* only these; -1 for any */
	bool merge;
	struct hl_search search;
	struct hl_notes baselines; /* the inputs of the old run */
	struct hl_filter filter;
	struct hl_suppress_options suppress;
	HL_ARRAY(struct hl_budget) budgets;
	struct hl_text_options text;
	enum hl_cost flame_cost;
};

#endif
