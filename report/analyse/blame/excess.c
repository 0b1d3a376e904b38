#include "report/analyse/blame/excess.h"

static void add_sites(struct hl_site_table *sum, const struct hl_site_table *table, bool subtracts)
{
	for (size_t i = 0; i < table->sites.count; i++) {
		struct hl_site site = *hl_sites_at(table, i);
		if (subtracts)
			hl_costs_negate(&site.costs);
		hl_sites_add(sum, site.node, &site.costs);
	}
}

void hl_excess_find(const struct hl_stacks *stacks, const struct hl_site_table *heavy,
                    const struct hl_site_table *usual, const struct hl_query *query, struct hl_excess *excess)
{
	struct hl_site_table *difference = hl_sites_new(HL_SPACE_HEAP);

	add_sites(difference, heavy, false);
	add_sites(difference, usual, true);
	struct hl_blame *blame = hl_blame_new(stacks, difference);
	hl_blame_rank(blame, query, &excess->ranking);
	hl_blame_free(blame);
	hl_sites_free(difference);

	blame = hl_blame_new(stacks, heavy);
	excess->held = hl_alloc(excess->ranking.count, sizeof *excess->held);
	for (size_t i = 0; i < excess->ranking.count; i++)
		excess->held[i] = hl_blame_cost(blame, &excess->ranking.rows[i], query->cost);
	hl_blame_free(blame);
}

void hl_excess_free(struct hl_excess *excess)
{
	hl_ranking_free(&excess->ranking);
	free(excess->held);
}
