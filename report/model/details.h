/* details.h: what a profile adds to a record: the costs of each stack, the timeline and the sizes. */
#ifndef HL_MODEL_DETAILS_H
#define HL_MODEL_DETAILS_H

#include "common/format/profile.h"
#include "report/model/dumps.h"
#include "report/model/globals.h"
#include "report/model/growth.h"
#include "report/model/histograms.h"
#include "report/model/history.h"
#include "report/model/python.h"
#include "report/model/recorded.h"
#include "report/model/stack_usage.h"
#include "report/model/threading.h"
#include "report/util/error.h"
#include "report/util/set.h"

/* How to get better names for a binary. */
struct hl_advice {
	const char *module, *text; /* interned in the strings of the report's hl_stacks */
};

/* Which build of a binary ran. */
struct hl_build {
	const char *module, *identity; /* interned likewise. An import has no identity, nor build_files */
};

struct hl_build_file {
	const char *build_id; /* interned likewise */
	uint64_t size, mtime_ns;
};

enum hl_rule_source { HL_RULE_FILE, HL_RULE_EMBEDDED, HL_RULE_BUILT_IN };

/* What one suppression hides. */
struct hl_rule_use {
	const char *pattern; /* interned likewise */
	enum hl_rule_source source;
	int64_t bytes, blocks;
};

struct hl_filter_result {
	bool applied;
	struct hl_costs whole;    /* of all sites, with those that were dropped */
	struct hl_costs untested; /* of dropped sites that lack frames or names, and so might have matched */
	/* The most that the matching stacks held at any time. In a difference, it is of the new run. */
	struct hl_bounds own_peak;
};

struct hl_details {
	struct hl_set sites; /* of struct hl_site, by their node in the report's hl_stacks */
	struct hl_costs total;
	bool is_sampled;                /* all costs of sites, threads and tags are estimates */
	struct hl_costs exact;          /* then the true totals, which no filter changes */
	struct hl_threading *threading; /* the heap's sites by thread and tag; NULL unless it was asked for */
	/* The program's own mmap calls, as sites whose peak is that of all mappings. NULL if not recorded. */
	struct hl_details *mappings;
	struct hl_history history; /* empty unless it was asked for */
	struct hl_residency residency[HL_RESIDENCY_COUNT];
	struct hl_string_list suppressions; /* texts that the program embeds, each of any number of lines */
	HL_ARRAY(struct hl_advice) advice;
	HL_ARRAY(struct hl_point) timeline;
	uint32_t thread_entries; /* no more threads allocated at the same time */
	struct hl_histograms histograms;
	struct hl_string_list notes; /* why names are missing */
	HL_ARRAY(struct hl_build) builds;
	HL_ARRAY(struct hl_build_file) build_files; /* for each build of one process, to find it again */
	struct hl_recorded_settings settings;
	struct hl_python_facts python;
	struct hl_dumps dumps;
	struct hl_stack_usage_list depths; /* with the threading */
	HL_ARRAY(uint32_t) named_nodes;    /* for a trace: the stack of each recorded node, by its id */

	/* The rest is set by the steps of a view. */
	uint32_t unknown;          /* HL_COST_BIT of each cost that says nothing */
	const char *difference;    /* if not NULL, every cost is a difference, and this says of what */
	bool unmatched;            /* a difference in which some rows could not be matched */
	struct hl_costs inherited; /* of the site of what came with fork, even if a filter drops it */
	struct hl_filter_result filter;
	struct hl_details *suppressed; /* the part of the sites' leaked costs that is no leak; or NULL */
	HL_ARRAY(struct hl_rule_use) rule_uses;
	struct hl_globals globals; /* all zero unless it was asked for */
	struct hl_growth growth;   /* likewise */
};

struct hl_details *hl_details_new(void);
/* Takes NULL too. */
void hl_details_free(struct hl_details *details);
void hl_details_add(struct hl_details *details, uint32_t node, const struct hl_costs *costs);
/* Adds to the use of the same rule, if there is one. `hint` is the index where that is likely to be. */
void hl_details_add_rule_use(struct hl_details *details, const struct hl_rule_use *use, size_t hint);
/* The sites of `mappings` or `suppressed`, made when first needed. */
struct hl_details *hl_details_part(struct hl_details **part);
/* Frees the sites and keeps the total. */
void hl_details_drop_sites(struct hl_details *details);

/* All zero if there is no such site. */
struct hl_costs hl_details_costs_at(const struct hl_details *details, uint32_t node);
/* The sum of the sites, with those that a filter dropped. */
struct hl_costs hl_details_unfiltered(const struct hl_details *details);
/* Of the whole process: before any filter, and no estimate. */
struct hl_costs hl_details_whole(const struct hl_details *details);

/* All zero unless a suppression matches the site. */
struct hl_costs hl_details_suppressed_at(const struct hl_details *details, uint32_t node);
struct hl_costs hl_details_suppressed(const struct hl_details *details);
/* A site's costs, with what is suppressed taken from the leaked ones. */
struct hl_costs hl_details_net_costs(const struct hl_details *details, const struct hl_site *site);
struct hl_costs hl_details_net_total(const struct hl_details *details);

static inline bool hl_details_know(const struct hl_details *details, enum hl_cost cost)
{
	return !(details->unknown & HL_COST_BIT(cost));
}

/* `index` counts from 0. */
static inline const struct hl_site *hl_details_site(const struct hl_details *details, size_t index)
{
	return hl_set_at(&details->sites, index + 1);
}

#endif
