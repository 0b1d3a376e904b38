/* sampling.h: takes the stacks of some allocations only, and scales them up.
 *
 * Each allocation is picked by a draw of its own, with the chance size / sampling-bw + 1 / sampling-cnt, so
 * no pattern in the program can bias it. A picked one counts as 1 / chance of them. Every call is also
 * counted exactly, in a cell of totals. There is no floating point, whose modes are the program's. Threads:
 * as in blocks.h. */
#ifndef HL_TRACK_SAMPLING_H
#define HL_TRACK_SAMPLING_H

#include "track/blocks.h"

/* For a new profile. */
void hl_sampling_reset(void);

/* Returns the cell, or 0 if the block was not picked. `thread` may be NULL in both. */
uint32_t hl_sampling_charge(struct hl_thread *thread, struct hl_block block, size_t requested,
                            const struct hl_hook_frame *hook);
void hl_sampling_release(struct hl_thread *thread, struct hl_block block, uint32_t entry);

#endif
