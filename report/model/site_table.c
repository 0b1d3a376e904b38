#include "report/model/site_table.h"

struct hl_site_table *hl_sites_new(enum hl_space space)
{
	struct hl_site_table *table = hl_alloc(1, sizeof *table);

	table->space = space;
	table->sites = table->suppressed = HL_SET(uint32_t, struct hl_site);
	return table;
}

void hl_sites_free(struct hl_site_table *table)
{
	if (table) {
		hl_set_clear(&table->sites);
		hl_set_clear(&table->suppressed);
	}
	free(table);
}

void hl_sites_add(struct hl_site_table *table, uint32_t node, const struct hl_costs *costs)
{
	hl_costs_add(&((struct hl_site *)hl_set_entry(&table->sites, &node))->costs, costs);
	hl_costs_add(&table->total, costs);
}

void hl_sites_suppress(struct hl_site_table *table, uint32_t node, const struct hl_costs *costs)
{
	hl_costs_add(&((struct hl_site *)hl_set_entry(&table->suppressed, &node))->costs, costs);
	hl_costs_add(&table->suppressed_total, costs);
}

void hl_sites_change(struct hl_site_table *table, hl_site_changer *change, void *context)
{
	struct hl_set sites = table->sites;

	table->sites = HL_SET(uint32_t, struct hl_site);
	table->total = (struct hl_costs){ 0 };
	for (size_t id = 1; id <= sites.count; id++) {
		struct hl_site *site = hl_set_at(&sites, id);
		change(context, site);
		if (!hl_costs_are_zero(&site->costs))
			hl_sites_add(table, site->node, &site->costs);
	}
	hl_set_clear(&sites);
}

static struct hl_costs costs_in(const struct hl_set *sites, uint32_t node)
{
	uint32_t id = hl_set_find(sites, &node);

	return id ? ((const struct hl_site *)hl_set_at(sites, id))->costs : (struct hl_costs){ 0 };
}

struct hl_costs hl_sites_costs_at(const struct hl_site_table *table, uint32_t node)
{
	return costs_in(&table->sites, node);
}

struct hl_costs hl_sites_suppressed_at(const struct hl_site_table *table, uint32_t node)
{
	return costs_in(&table->suppressed, node);
}

uint32_t hl_sites_find_change(const struct hl_site_table *table, const struct hl_change *change)
{
	return change->space == table->space ? hl_set_find(&table->sites, &change->site.node) : 0;
}

struct hl_costs hl_sites_unfiltered(const struct hl_site_table *table)
{
	return table->is_filtered ? table->unfiltered : table->total;
}

struct hl_costs hl_sites_whole(const struct hl_site_table *table)
{
	return table->is_sampled ? table->exact : hl_sites_unfiltered(table);
}

static struct hl_costs without(struct hl_costs costs, struct hl_costs part)
{
	hl_costs_subtract(&costs, &part);
	return costs;
}

void hl_sites_subtract_totals(struct hl_site_table *table, const struct hl_site_table *old)
{
	table->exact = without(hl_sites_whole(table), hl_sites_whole(old));
	table->unfiltered = without(table->unfiltered, old->unfiltered);
	table->is_sampled |= old->is_sampled;
	table->unknown |= old->unknown;
}

struct hl_costs hl_sites_net_costs(const struct hl_site_table *table, const struct hl_site *site)
{
	return table->suppressed.count ? without(site->costs, hl_sites_suppressed_at(table, site->node))
	                               : site->costs;
}

struct hl_costs hl_sites_net_total(const struct hl_site_table *table)
{
	return without(table->total, table->suppressed_total);
}
