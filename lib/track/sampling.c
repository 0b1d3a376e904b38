#include "track/sampling.h"

#include "base/settings.h"
#include "store/chunks.h"
#include "track/sample_filter.h"

/* A weight is a fixed-point number too. */
enum { WEIGHT_BITS = 63 - HL_CHANCE_BITS };
#define CERTAIN ((uint64_t)1 << HL_CHANCE_BITS)

struct hl_sampling hl_sampling;

static uint64_t mix(uint64_t value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
	return (value ^ value >> 32) * 0xd6e8feb86659fd93U;
}

static uint64_t chance_per(uint64_t mean)
{
	return mean ? HL_MAX(CERTAIN / mean, 1) : 0;
}

void hl_sampling_reset(void)
{
	uint64_t per_byte = chance_per(HL_SETTING(STACK_SAMPLING_BW));

	hl_sampling =
		(struct hl_sampling){ .per_byte = per_byte,
		                      .per_call = chance_per(HL_SETTING(STACK_SAMPLING_CNT)),
		                      .certain_size = per_byte ? CERTAIN / per_byte + 1 : 0,
		                      .seed = mix(hl_header->start_unix_ns + (uint64_t)hl_header->pid) };
	if (HL_SETTING(STACK_SAMPLING))
		hl_note_flag(HL_FLAG_SAMPLED);
}

HL_INLINE uint64_t draw(struct hl_thread *thread)
{
	if (HL_UNLIKELY(!thread->random))
		thread->random = mix(hl_sampling.seed + (uintptr_t)thread) | 1;
	return thread->random = hl_sampling_next(thread->random);
}

HL_INLINE uint64_t chance_of(size_t size)
{
	return HL_MIN(size, hl_sampling.certain_size) * hl_sampling.per_byte + hl_sampling.per_call;
}

/* Divides `amount` by the chance of a block of that size. It rounds up or down by `random`, so that the mean
 * is exact. */
static uint64_t scale(uint64_t amount, size_t size, uint64_t random)
{
	uint64_t weight = (CERTAIN << WEIGHT_BITS) / HL_MIN(HL_MAX(chance_of(size), 1), CERTAIN);

	return (uint64_t)(((__uint128_t)amount * weight + (random >> (64 - WEIGHT_BITS))) >> WEIGHT_BITS);
}

uint64_t hl_sampling_scale(uint64_t bytes, size_t size)
{
	return scale(bytes, size, 0);
}

/* The live bytes and blocks that a picked block stands for. The rounding depends on the address, so that the
 * free takes off what the allocation added. */
static hl_pair live_estimate(struct hl_live_block block)
{
	uint64_t random = mix((uintptr_t)block.address);

	return (hl_pair){ scale(block.size, block.size, random),
		          scale(1, block.size, random) * HL_ONE_BLOCK };
}

static void charge_estimate(struct hl_thread *thread, struct hl_cell *cell, struct hl_live_block block,
                            size_t requested)
{
	uint64_t random = draw(thread);

	hl_cell_keep_peak(cell);
	((hl_pair *)cell)[HL_PAIR_ALLOCATED] +=
		(hl_pair){ scale(1, block.size, random), scale(block.size, block.size, random) };
	cell->requested_bytes += scale(requested, block.size, random);
	((hl_pair *)cell)[HL_PAIR_LIVE] += live_estimate(block);
	thread->last_weight = scale(1, block.size, random);
}

static HL_NOINLINE uint32_t pick(struct hl_thread *thread, struct hl_live_block block,
                                 const struct hl_hook_frame *hook)
{
	uint32_t *entry = hl_blocks_make_entry(block),
		 id = entry ? hl_blocks_walk_to_cell(thread, block.size, hook, true) : 0;

	if (id) {
		hl_sample_filter_count(block.address, 1);
		*entry = id;
	} else if (!entry || !HL_LOAD(hl_trusted.losses)) {
		hl_note_loss(HL_LOSS_MEMORY);
	}
	return id;
}

void hl_sampling_charge(struct hl_thread *thread, struct hl_live_block block, size_t requested,
                        const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(!thread)) {
		hl_cells_charge_shared(hl_cells.totals, block.size, requested);
		hl_count_shared_alloc(block.size);
		return;
	}
	hl_blocks_note_new(thread, block, requested);

	uint32_t id =
		draw(thread) >> (64 - HL_CHANCE_BITS) < chance_of(block.size) ? pick(thread, block, hook) : 0;
	if (!id && hl_bounds_is_deeper(&thread->stack.bounds, hl_hook_sp(hook)))
		hl_capture(&thread->stack, hook);
	hl_peak_begin_update(thread);
	if (id)
		charge_estimate(thread, hl_cells_at(id), block, requested);
	if (HL_UNLIKELY(!hl_blocks_charge_cell(thread, thread->owner->totals, block.size, requested)))
		hl_blocks_slow_work(thread);
}

/* `remote` is NULL if the cell is the thread's own. */
static void release_estimate(const struct hl_thread *thread, struct hl_cell *remote, uint32_t id,
                             struct hl_live_block block)
{
	hl_pair live = live_estimate(block);

	hl_sample_filter_count(block.address, -1);
	if (remote) {
		hl_cells_release_remotely(remote, live[0], (uint32_t)(live[1] / HL_ONE_BLOCK));
		return;
	}
	struct hl_cell *cell = hl_cells_at(id);
	hl_cell_keep_peak(cell);
	((hl_pair *)cell)[HL_PAIR_LIVE] -= live;
	cell->temporary += block.address == thread->last_block ? thread->last_weight : 0;
}

void hl_sampling_release(struct hl_thread *thread, struct hl_live_block block, uint32_t entry)
{
	bool is_remote = entry && (!thread || hl_cells_group(entry)->owner != thread->owner);
	struct hl_cell *remote = is_remote ? hl_cells_remote_part(entry) : NULL;

	if (HL_UNLIKELY(!thread)) {
		if (remote)
			release_estimate(NULL, remote, entry, block);
		hl_cells_release_remotely(hl_cells.totals, block.size, 1);
		hl_count_shared_free(block.size);
		return;
	}
	hl_peak_begin_update(thread);
	if (entry)
		release_estimate(thread, remote, entry, block);
	if (HL_UNLIKELY(!hl_blocks_release_own(thread, thread->owner->totals, block.address, block.size)))
		hl_blocks_slow_work(thread);
}
