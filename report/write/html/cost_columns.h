/* cost_columns.h: the costs of numbered rows, such as stacks or tags, and their changes from each
 * moment to the next. From these the page computes any moment and any interval. */
#ifndef HL_WRITE_HTML_COST_COLUMNS_H
#define HL_WRITE_HTML_COST_COLUMNS_H

#include "report/model/site_table.h"
#include "report/util/emitter.h"

struct hl_cost_list {
	struct hl_costs *items;
	size_t count, capacity;
};

struct hl_cost_columns {
	struct hl_cost_list costs, suppressed; /* by row */
	struct hl_set change_keys;             /* of each pair of a moment and a row that changed then */
	struct hl_cost_list changes;           /* in the order of change_keys */
	bool has_history;
};

struct hl_cost_columns hl_cost_columns_new(void);
void hl_cost_columns_free(struct hl_cost_columns *columns);

/* Adds to a row, and makes the row if it is new. Rows count from 1. */
void hl_cost_columns_add(struct hl_cost_columns *columns, size_t row, const struct hl_costs *costs,
                         const struct hl_costs *suppressed);

/* Gives the row of a change, or 0 to leave it out. */
typedef uint32_t hl_row_finder(const void *context, const struct hl_change *change);
void hl_cost_columns_add_history(struct hl_cost_columns *columns, const struct hl_history *history,
                                 hl_row_finder *find, const void *context);

/* As members of a block. The table says which costs are known. */
void hl_cost_columns_write(const struct hl_cost_columns *columns, const struct hl_site_table *table,
                           struct hl_emitter *out);

#endif
