#include "track/blocks.h"

#include "base/allocator.h"
#include "base/settings.h"
#include "python/interpreter.h"
#include "store/chunks.h"
#include "track/sample_filter.h"
#include "track/sized_entries.h"
#include "track/sweep.h"
#include "track/thread_entries.h"

/* Live blocks that the shadow table had no room for. */
static int64_t untracked_blocks;

/* For an entry that sampling has not picked. NULL for lack of memory. */
static uint32_t *make_special_entry(const void *address, uint64_t key)
{
	if (HL_SETTING(STACK_SAMPLING))
		hl_sample_filter_count(address, 1);
	return hl_shadow_make(key);
}

void hl_blocks_ignore(struct hl_live_block block)
{
	uint32_t *entry = make_special_entry(block.address, block.key);

	if (entry)
		*entry = HL_SHADOW_IGNORED;
	else
		hl_note_loss(HL_LOSS_FREES);
}

bool hl_blocks_watch(const struct link_map *map)
{
	/* The loader's malloc may be an allocator that is built into the program. */
	if (hl_allocator.is_bypassed && hl_sized_watch(map))
		return true;
	uint32_t *entry = make_special_entry(map, hl_shadow_key(map, sizeof *map));

	if (entry)
		*entry |= HL_SHADOW_WATCHED;
	return entry;
}

uint32_t hl_blocks_unwatch(const void *address, uint32_t entry)
{
	hl_python_forget(address);
	if (!hl_rules_forget(address))
		hl_note_loss(HL_LOSS_BUSY);
	return entry & ~HL_SHADOW_WATCHED;
}

void hl_blocks_slow_work(struct hl_thread *thread)
{
	if (thread->live > HL_LOAD(thread->limit))
		hl_peak_exceeded(thread);
	/* A new peak reads the clock. If that shows a tick to be overdue, it comes now, so a slow leak is
	 * seen at once. */
	if (thread->countdown >= 0 && HL_LOAD(hl_trusted.peak_time_ns) <= thread->tick_ns + HL_TICK_IDLE_NS)
		return;
	if (HL_LOAD(thread->was_renamed))
		hl_thread_entries_follow_name(thread);
	hl_stack_usage_follow_owner(thread);
	hl_timeline_tick(thread);
	hl_sweep_if_due(thread);
}

void hl_blocks_charge_unrecorded(struct hl_thread *thread, struct hl_live_block block, size_t requested)
{
	uint32_t *entry = hl_shadow_make(block.key);
	uint32_t id = entry && thread && thread->shared_cell ? thread->shared_cell : hl_cells.unrecorded;

	if (entry)
		*entry = id;
	else
		HL_ATOMIC_ADD(untracked_blocks, 1);
	/* A block that lost its stack for another reason has had that loss noted. */
	if (!entry || (id == hl_cells.unrecorded && !HL_LOAD(hl_trusted.losses)))
		hl_note_loss(HL_LOSS_MEMORY);
	if (!thread) {
		hl_cells_charge_shared(hl_cells_at(hl_cells.unrecorded), block.size, requested);
		hl_count_shared_alloc(block.size);
		return;
	}
	thread->shared_cell = 0;
	hl_peak_begin_update(thread);
	hl_cells_charge_shared(hl_cells_at(id), block.size, requested);
	hl_count_alloc(thread, block.size);
	hl_peak_end_update(thread);
	hl_blocks_count_down(thread, block.size);
	hl_blocks_slow_work(thread);
}

/* A few are normal: blocks from before the library was loaded, or that an allocator made for itself. */
void hl_blocks_note_unseen(void)
{
	enum { TOLERATED = 32 };
	static unsigned count;

	if (HL_LOAD(count) == TOLERATED)
		hl_note_loss(HL_LOSS_UNSEEN);
	else
		HL_STORE(count, HL_MIN(HL_LOAD(count) + 1, TOLERATED));
}

/* While there are untracked blocks, one that the table does not know is taken to be one of them. */
static bool take_untracked(void)
{
	int64_t count = HL_LOAD(untracked_blocks);

	while (count > 0)
		if (__atomic_compare_exchange_n(&untracked_blocks, &count, count - 1, true, __ATOMIC_RELAXED,
		                                __ATOMIC_RELAXED))
			return true;
	return false;
}

void hl_blocks_release_other(struct hl_thread *thread, const void *address, size_t size, uint32_t entry)
{
	if (!entry && !take_untracked()) {
		hl_blocks_note_unseen();
		return;
	}
	struct hl_cell *part = hl_cells_remote_part(entry ? entry : hl_cells.unrecorded);
	if (!thread) {
		hl_cells_release_remotely(part, size, 1);
		hl_count_shared_free(size);
		return;
	}
	if (HL_UNLIKELY(address == thread->last_block) && hl_cells_are_shared(hl_cells_group(entry)))
		HL_ATOMIC_ADD(part->temporary, 1);
	hl_peak_begin_update(thread);
	hl_cells_release_remotely(part, size, 1);
	hl_count_free(thread, size);
	hl_peak_end_update(thread);
	if (!hl_blocks_count_down(thread, size))
		hl_blocks_slow_work(thread);
}
