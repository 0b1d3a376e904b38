/* variables.h: one binary's variables, from its symbol table, with their source lines from its DWARF. */
#ifndef HL_SYMBOLS_ELF_VARIABLES_H
#define HL_SYMBOLS_ELF_VARIABLES_H

#include "report/model/globals.h"
#include "report/model/recording.h"
#include "report/symbols/search.h"

struct hl_variable_query {
	const struct hl_search *search;
	struct hl_strings *strings;
	uint64_t largest_file; /* 0 for any */
	size_t most;
};

/* Adds to the totals, and adds its largest ones in no order. Returns false if it has only its exported ones.
 */
bool hl_variables_add(const struct hl_module *module, const struct hl_variable_query *query,
                      struct hl_globals *globals);

/* Keeps the largest, and puts them first. */
void hl_variables_trim(struct hl_globals *globals, size_t most);

#endif
