/* cell_lookup.h: finds a cell for a stack that its thread's table lacks. While the budget is ample, that is a
 * new cell. Later it is, as a rule, the cell of the shortened stack (stack_quota.h), and the thread remembers
 * that in a small cache. Threads: each on its own state, with its guard held. */
#ifndef HL_TRACK_STACKS_CELL_LOOKUP_H
#define HL_TRACK_STACKS_CELL_LOOKUP_H

#include "track/cells.h"

/* For a new profile. */
void hl_cell_lookup_reset(void);

/* A cell of the thread's own, or 0. With 0, the thread's `shared_cell` may name one that all threads share.
 */
uint32_t hl_cell_lookup_add(struct hl_thread *thread, struct hl_level *level, size_t requested);

/* For a block that is not large: the thread's own cell for the stack with this hash, if the cache has it. */
uint32_t hl_cell_lookup_cached(const struct hl_thread *thread, uint64_t hash);

#endif
