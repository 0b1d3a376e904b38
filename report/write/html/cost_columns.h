/* cost_columns.h: the costs of numbered rows, such as stacks or tags, and what they changed by from each
 * moment to the next. From these the page computes any moment and any interval. */
#ifndef HL_WRITE_HTML_COST_COLUMNS_H
#define HL_WRITE_HTML_COST_COLUMNS_H

#include "report/model/site_table.h"
#include "report/util/emitter.h"

struct hl_cost_columns_row {
	struct hl_costs costs;
	int64_t suppressed_bytes, suppressed_blocks;
};

struct hl_cost_columns {
	HL_ARRAY(struct hl_cost_columns_row) rows;
	struct hl_set changes;
	bool has_history;
};

struct hl_cost_columns hl_cost_columns_new(void);
void hl_cost_columns_free(struct hl_cost_columns *columns);

/* Rows count from 1, and are added when first asked for. */
struct hl_cost_columns_row *hl_cost_columns_row(struct hl_cost_columns *columns, size_t row);

/* Gives the row of a change, or 0 to leave it out. */
typedef uint32_t hl_row_finder(const void *context, const struct hl_change *change);
void hl_cost_columns_add_history(struct hl_cost_columns *columns, const struct hl_history *history,
                                 hl_row_finder *find, const void *context);

/* As members of a block. The table says which costs are known. */
void hl_cost_columns_write(const struct hl_cost_columns *columns, const struct hl_site_table *table,
                           struct hl_emitter *out);

#endif
