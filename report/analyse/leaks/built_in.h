/* built_in.h: the built-in suppressions: blocks that a runtime keeps for itself until the process ends. */
#ifndef HL_ANALYSE_LEAKS_BUILT_IN_H
#define HL_ANALYSE_LEAKS_BUILT_IN_H

#include "report/model/stacks.h"

/* The name of the suppression that covers the stack, or NULL. Only the frames between malloc and the
 * program's own code count, so a leak of the program is never hidden because the runtime called it. */
const char *hl_built_in_suppression(const struct hl_stacks *stacks, uint32_t node);

#endif
