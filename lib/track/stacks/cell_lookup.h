/* cell_lookup.h: finds a heap cell for a stack that its thread's table lacks. While the quota is ample, that
 * is a new cell. Later it is usually the cell of the shortened stack (stack_quota.h), which the thread
 * remembers in a small cache. Threads: each on its own state, with its hook guard held. */
#ifndef HL_TRACK_STACKS_CELL_LOOKUP_H
#define HL_TRACK_STACKS_CELL_LOOKUP_H

#include "track/cells.h"

/* For a new profile. */
void hl_cell_lookup_reset(void);

/* Returns a cell that the thread owns. Otherwise returns 0, and sets the thread's `shared_cell` to a cell
 * that all threads share, or to 0 if there is no room. */
uint32_t hl_cell_lookup_add(struct hl_thread *thread, struct hl_level *level, size_t requested);

/* For a block that is not large: the thread's own cell for the stack with this hash, if the cache has it. */
uint32_t hl_cell_lookup_cached(const struct hl_thread *thread, uint64_t hash);

#endif
