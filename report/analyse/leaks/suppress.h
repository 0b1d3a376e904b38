/* suppress.h: finds the live blocks that suppressions exclude from the leaks. The sites keep their costs. */
#ifndef HL_ANALYSE_LEAKS_SUPPRESS_H
#define HL_ANALYSE_LEAKS_SUPPRESS_H

#include "report/model/stacks.h"
#include "report/model/view.h"

struct hl_suppress_options {
	struct hl_string_list patterns, warnings; /* from files, and about them */
	bool no_embedded, no_built_in;
};

/* Sets the heap's suppressed costs and rule_uses. The user's rules are listed even if they match nothing. */
void hl_suppress(const struct hl_suppress_options *options, struct hl_stacks *stacks, struct hl_view *view);

extern const char *const hl_rule_source_names[];

#endif
