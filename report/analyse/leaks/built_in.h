/* built_in.h: the built-in suppressions: blocks that a runtime keeps for itself until the process ends. */
#ifndef HL_ANALYSE_LEAKS_BUILT_IN_H
#define HL_ANALYSE_LEAKS_BUILT_IN_H

#include "report/model/stacks.h"

/* What kind of leftover the stack allocates, or NULL. Only the frames between malloc and the program's own
 * code count, so that code is never hidden by what called it. */
const char *hl_built_in_suppression(const struct hl_stacks *stacks, uint32_t node);

#endif
