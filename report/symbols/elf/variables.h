/* variables.h: one binary's variables, from its symbol table, with their source lines from its DWARF. */
#ifndef HL_SYMBOLS_ELF_VARIABLES_H
#define HL_SYMBOLS_ELF_VARIABLES_H

#include "report/model/globals.h"
#include "report/model/profile/recording.h"
#include "report/symbols/search.h"

struct hl_variable_query {
	const struct hl_search *search;
	struct hl_strings *strings;
	uint64_t largest_file; /* larger binaries are left out; 0 for no limit */
	size_t most;
};

/* Adds the module's variables to the totals, and its `most` largest to the list, which is left unsorted.
 * Returns false if the module is stripped, so that only its exported variables are known. */
bool hl_variables_add(const struct hl_module *module, const struct hl_variable_query *query,
                      struct hl_globals *globals);

/* Sorts the list by size, largest first, and cuts it to `most`. */
void hl_variables_trim(struct hl_globals *globals, size_t most);

#endif
