#include "report/write/html/cost_columns.h"

#include "report/write/html/block.h"
#include "report/write/json/objects.h"

struct change {
	struct change_key {
		uint32_t moment, row;
	} key;
	struct hl_costs costs;
};

struct hl_cost_columns hl_cost_columns_new(void)
{
	return (struct hl_cost_columns){ .changes = HL_SET(struct change_key, struct change) };
}

void hl_cost_columns_free(struct hl_cost_columns *columns)
{
	free(columns->rows.items);
	hl_set_clear(&columns->changes);
}

struct hl_cost_columns_row *hl_cost_columns_row(struct hl_cost_columns *columns, size_t row)
{
	while (columns->rows.count < row)
		HL_PUSH(columns->rows, { 0 });
	return &columns->rows.items[row - 1];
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
				hl_costs_add(&((struct change *)hl_set_entry(&columns->changes, &key))->costs,
				             &change->site.costs);
		}
	}
}

static bool is_shown(const struct hl_site_table *table, enum hl_cost cost)
{
	return hl_cost_rows[cost].column && hl_sites_know(table, cost);
}

static void write_rows(const struct hl_cost_columns *columns, const struct hl_site_table *table,
                       struct hl_emitter *out)
{
	size_t count = columns->rows.count;
	int64_t *column = hl_alloc(count, sizeof *column);

	hl_block_object(out, "costs");
	for (int cost = 0; cost < HL_COST_COUNT; cost++) {
		for (size_t i = 0; i < count; i++)
			column[i] = columns->rows.items[i].costs.of[cost];
		if (is_shown(table, cost))
			hl_emit_ints(out, hl_cost_rows[cost].key, column, count);
	}
	for (int is_bytes = 0; is_bytes < 2; is_bytes++) {
		for (size_t i = 0; i < count; i++)
			column[i] = is_bytes ? columns->rows.items[i].suppressed_bytes
			                     : columns->rows.items[i].suppressed_blocks;
		hl_emit_ints(out, is_bytes ? "suppressed_bytes" : "suppressed_blocks", column, count);
	}
	hl_emit_end_object(out);
	free(column);
}

static void write_changes(const struct hl_cost_columns *columns, const struct hl_site_table *table,
                          struct hl_emitter *out)
{
	const struct change *changes = (const struct change *)columns->changes.entries;
	size_t count = columns->changes.count;
	int64_t *column = hl_alloc(count, sizeof *column);

	hl_block_object(out, "changes");
	for (int is_row = 0; is_row < 2; is_row++) {
		for (size_t i = 0; i < count; i++)
			column[i] = is_row ? changes[i].key.row - 1 : changes[i].key.moment;
		hl_emit_ints(out, is_row ? "row" : "moment", column, count);
	}
	for (int cost = 0; cost < HL_COST_COUNT; cost++) {
		if (!is_shown(table, cost) || hl_cost_rows[cost].kind == HL_KIND_HELD)
			continue;
		for (size_t i = 0; i < count; i++)
			column[i] = changes[i].costs.of[cost];
		hl_emit_ints(out, hl_cost_rows[cost].key, column, count);
	}
	hl_emit_end_object(out);
	free(column);
}

void hl_cost_columns_write(const struct hl_cost_columns *columns, const struct hl_site_table *table,
                           struct hl_emitter *out)
{
	write_rows(columns, table, out);
	if (columns->has_history)
		write_changes(columns, table, out);
}
