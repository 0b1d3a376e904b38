/* html_ledger.h: the costs of numbered rows, such as stacks or tags, and what they changed by from each
 * moment to the next. From that the page works out any moment and any interval. */
#ifndef HL_WRITE_HTML_LEDGER_H
#define HL_WRITE_HTML_LEDGER_H

#include "report/model/details.h"

#include <stdio.h>

struct hl_ledger_row {
	struct hl_costs costs;
	int64_t suppressed_bytes, suppressed_blocks;
};

struct hl_ledger {
	HL_ARRAY(struct hl_ledger_row) rows;
	struct hl_set changes;
	bool has_history;
};

struct hl_ledger hl_ledger_new(void);
void hl_ledger_free(struct hl_ledger *ledger);

/* Rows count from 1, and come into being when they are asked for. */
struct hl_ledger_row *hl_ledger_row(struct hl_ledger *ledger, size_t row);

/* Gives the row of a change, or 0 to leave it out. */
typedef uint32_t hl_row_finder(const void *context, const struct hl_change *change);
void hl_ledger_add_history(struct hl_ledger *ledger, const struct hl_history *history, hl_row_finder *find,
                           const void *context);

/* As members of a block. The details say which costs are known. */
void hl_ledger_write(const struct hl_ledger *ledger, const struct hl_details *details, FILE *out);

#endif
