/* sampling.h: takes the stacks of some allocations only, and scales them up.
 *
 * Each allocation is picked by a draw of its own, with the chance size / sampling-bw + 1 / sampling-cnt, so
 * no pattern in the program can bias it. A picked one counts as 1 / chance allocations. Every call is also
 * counted exactly, in a cell of totals. There is no floating point, because the program owns its modes and
 * flags. Threads: as in blocks.h. */
#ifndef HL_TRACK_SAMPLING_H
#define HL_TRACK_SAMPLING_H

#include "track/blocks.h"

/* A chance is a fixed-point number with this many bits after the point. */
enum { HL_CHANCE_BITS = 44 };

extern HL_HIDDEN struct hl_sampling {
	uint64_t per_byte, per_call;
	uint64_t certain_size;
	uint64_t seed;
} hl_sampling;

/* A thread's next random number, of which only the high bits are good. It stays 0 until it has a seed. */
HL_INLINE uint64_t hl_sampling_next(uint64_t random)
{
	return random * 0xf1357aea2e62a9c5U;
}

/* Whether this draw may pick a block that is not large. Also true if the thread has no seed yet. */
HL_INLINE bool hl_sampling_may_pick(uint64_t random, size_t size)
{
	return random >> (64 - HL_CHANCE_BITS) <= size * hl_sampling.per_byte + hl_sampling.per_call;
}

/* For a new profile. */
void hl_sampling_reset(void);

/* What `bytes` of a picked block of this size stand for. */
uint64_t hl_sampling_scale(uint64_t bytes, size_t size);

/* These replace hl_blocks_charge and hl_blocks_release. `thread` may be NULL. */
void hl_sampling_charge(struct hl_thread *thread, struct hl_live_block block, size_t requested,
                        const struct hl_hook_frame *hook);
void hl_sampling_release(struct hl_thread *thread, struct hl_live_block block, uint32_t entry);

#endif
