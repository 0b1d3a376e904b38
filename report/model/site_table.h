/* site_table.h: the sites of one space, and their totals. */
#ifndef HL_MODEL_SITE_TABLE_H
#define HL_MODEL_SITE_TABLE_H

#include "report/model/profile/history.h"
#include "report/model/spaces.h"
#include "report/util/set.h"

struct hl_site_table {
	enum hl_space space;
	struct hl_set sites; /* of struct hl_site, by their node in the report's hl_stacks */
	struct hl_costs total;
	uint32_t unknown;      /* HL_COST_BIT of each cost that was not recorded */
	bool is_sampled;       /* the costs of sites, threads and tags are estimates */
	struct hl_costs exact; /* if it is sampled: the true totals, which no filter changes */

	/* The steps that make a view set the rest. */
	struct hl_costs inherited; /* of the sites of what came with fork, even if a filter drops them */
	bool is_filtered;
	struct hl_costs unfiltered; /* if it is filtered: the total with the dropped sites */
	struct hl_costs untested; /* of dropped sites that lack frames or names, and so might have matched */
	struct hl_set suppressed; /* of struct hl_site: the part of a site's live costs that is no leak */
	struct hl_costs suppressed_total;
};

struct hl_site_table *hl_sites_new(enum hl_space space);
/* Takes NULL too. */
void hl_sites_free(struct hl_site_table *table);
void hl_sites_add(struct hl_site_table *table, uint32_t node, const struct hl_costs *costs);
void hl_sites_suppress(struct hl_site_table *table, uint32_t node, const struct hl_costs *costs);
/* The total follows the sites. What is suppressed stays as it is. */
void hl_sites_change(struct hl_site_table *table, hl_site_changer *change, void *context);
/* Subtracts the exact and the unfiltered total of an older table. Call it before the sites change. */
void hl_sites_subtract_totals(struct hl_site_table *table, const struct hl_site_table *old);

/* All zero for a node that has no site, or no suppressed costs. */
struct hl_costs hl_sites_costs_at(const struct hl_site_table *table, uint32_t node);
struct hl_costs hl_sites_suppressed_at(const struct hl_site_table *table, uint32_t node);
/* The index + 1 of the site that a change of the history is of, or 0 if the table does not have it. */
uint32_t hl_sites_find_change(const struct hl_site_table *table, const struct hl_change *change);

/* The sum of the sites, with those that a filter dropped. */
struct hl_costs hl_sites_unfiltered(const struct hl_site_table *table);
/* The total of the whole process: unfiltered, and exact even if the sites are sampled. */
struct hl_costs hl_sites_whole(const struct hl_site_table *table);
/* "Net" costs are without what is suppressed. */
struct hl_costs hl_sites_net_costs(const struct hl_site_table *table, const struct hl_site *site);
struct hl_costs hl_sites_net_total(const struct hl_site_table *table);

static inline bool hl_sites_know(const struct hl_site_table *table, enum hl_cost cost)
{
	return !(table->unknown & HL_COST_BIT(cost));
}

/* `index` counts from 0. */
static inline const struct hl_site *hl_sites_at(const struct hl_site_table *table, size_t index)
{
	return hl_set_at(&table->sites, index + 1);
}

#endif
