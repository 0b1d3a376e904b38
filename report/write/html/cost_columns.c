#include "report/write/html/cost_columns.h"

struct change_key {
	uint32_t moment, row;
};

struct hl_cost_columns hl_cost_columns_new(void)
{
	return (struct hl_cost_columns){ .change_keys = HL_SET(struct change_key, struct change_key) };
}

void hl_cost_columns_free(struct hl_cost_columns *columns)
{
	free(columns->costs.items);
	free(columns->suppressed.items);
	free(columns->changes.items);
	hl_set_clear(&columns->change_keys);
}

/* `id` counts from 1. */
static void add_at(struct hl_cost_list *list, size_t id, const struct hl_costs *costs)
{
	while (list->count < id)
		HL_PUSH(*list, { 0 });
	hl_costs_add(&list->items[id - 1], costs);
}

void hl_cost_columns_add(struct hl_cost_columns *columns, size_t row, const struct hl_costs *costs,
                         const struct hl_costs *suppressed)
{
	add_at(&columns->costs, row, costs);
	add_at(&columns->suppressed, row, suppressed);
}

void hl_cost_columns_add_history(struct hl_cost_columns *columns, const struct hl_history *history,
                                 hl_row_finder *find, const void *context)
{
	size_t next = 0;

	columns->has_history = true;
	for (uint32_t moment = 0; moment < history->moments.count; moment++) {
		for (; next < history->moments.items[moment].change_end; next++) {
			const struct hl_change *change = &history->changes.items[next];
			struct change_key key = { moment, find(context, change) };
			if (key.row)
				add_at(&columns->changes, hl_set_add(&columns->change_keys, &key),
				       &change->site.costs);
		}
	}
}

/* An array for each cost of that kind that the page shows. */
static void write_columns(struct hl_emitter *out, const struct hl_cost_list *list,
                          const struct hl_site_table *table, enum hl_cost_kind kind)
{
	for (int cost = 0; cost < HL_COST_COUNT; cost++) {
		if (hl_cost_rows[cost].kind != kind || !hl_cost_rows[cost].column ||
		    !hl_sites_know(table, cost))
			continue;
		hl_emit_array(out, hl_cost_rows[cost].key);
		for (size_t i = 0; i < list->count; i++)
			hl_emit_int(out, NULL, list->items[i].of[cost]);
		hl_emit_end_array(out);
	}
}

void hl_cost_columns_write(const struct hl_cost_columns *columns, const struct hl_site_table *table,
                           struct hl_emitter *out)
{
	const struct change_key *keys = (const struct change_key *)columns->change_keys.entries;

	hl_emit_object(out, "costs");
	write_columns(out, &columns->costs, table, HL_KIND_COUNTER);
	write_columns(out, &columns->costs, table, HL_KIND_HELD);
	write_columns(out, &columns->costs, table, HL_KIND_LIVE);
	write_columns(out, &columns->costs, table, HL_KIND_AT_RSS);
	hl_emit_end_object(out);
	hl_emit_object(out, "suppressed");
	write_columns(out, &columns->suppressed, table, HL_KIND_LIVE);
	hl_emit_end_object(out);
	if (!columns->has_history)
		return;
	hl_emit_object(out, "changes");
	for (int is_row = 0; is_row < 2; is_row++) {
		hl_emit_array(out, is_row ? "row" : "moment");
		for (size_t i = 0; i < columns->changes.count; i++)
			hl_emit_int(out, NULL, is_row ? keys[i].row - 1 : keys[i].moment);
		hl_emit_end_array(out);
	}
	write_columns(out, &columns->changes, table, HL_KIND_COUNTER);
	write_columns(out, &columns->changes, table, HL_KIND_LIVE);
	hl_emit_end_object(out);
}
