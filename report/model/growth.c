#include "report/model/growth.h"

void hl_growth_table_add(struct hl_growth_table *table, uint32_t node, const struct hl_costs *costs,
                         int64_t gain)
{
	size_t index = hl_set_add(&table->sites->sites, &node) - 1;

	hl_sites_add(table->sites, node, costs);
	if (index == table->gains.count)
		HL_PUSH(table->gains, 0);
	table->gains.items[index] = hl_sum(table->gains.items[index], gain);
	table->total_gain = hl_sum(table->total_gain, gain);
}

void hl_growth_table_free(struct hl_growth_table *table)
{
	hl_sites_free(table->sites);
	free(table->gains.items);
}

void hl_growth_free(struct hl_growth *growth)
{
	for (int kind = 0; kind < HL_TREND_NONE; kind++)
		for (int space = 0; space < HL_SPACE_COUNT; space++)
			hl_growth_table_free(&growth->tables[kind][space]);
}
