#include "track/pools/pools.h"

#include "base/tls.h"
#include "store/chunks.h"
#include "track/cells.h"
#include "track/pools/queue.h"
#include "track/pools/records.h"
#include "track/spaces.h"

/* Only blocks of this size are searched for the blocks of other pools, since that takes a tree. A layer is a
 * tree of the blocks that are carved equally deep, and so do not overlap. */
enum { SMALLEST_OUTER_BLOCK = 1024, LAYERS = 4 };

/* An empty pool is kept for its name, and nothing tells when a pool ends. Past the first limit, a group with
 * more than the second forgets the pool that has been empty longest. */
enum { MOST_EMPTY_POOLS = 1 << 16, EMPTY_POOLS_PER_GROUP = 256 };

/* A holder of the lock that makes no step for this long counts as stopped. It may only lack a processor,
 * so the others wait for it again each time they have queued this many changes. */
enum { PATIENCE_NS = 2000000, CHANGES_PER_WAIT = 16384 };

/* No block is this large. Such a size would overflow the counters. */
#define IMPOSSIBLE_SIZE ((uint64_t)1 << 47)

static struct pools {
	struct hl_lock lock;
	uint32_t steps;      /* of the lock's holders */
	uint32_t stopped_at; /* the step at which a waiter last gave up */
	uint32_t queued;     /* changes, in all */
	uint32_t first_pool; /* 0 until there is one */
	uint32_t empty_count;
	bool is_used, has_several, is_held_for_fork;
	struct hl_ranges layers[LAYERS];
} pools HL_CACHE_LINE;

static struct hl_map node_by_hash HL_CACHE_LINE;

HL_INLINE void note_step(void)
{
	HL_STORE(pools.steps, pools.steps + 1);
}

static HL_COLD void note_loss(void)
{
	hl_note_flag(HL_FLAG_POOLS_LOST);
}

static struct hl_pool_group *group_of(uint32_t pool)
{
	return hl_pool_record(pool)->pool.group;
}

HL_INLINE void change_live(struct hl_pool_group *group, struct hl_cell *cell, int64_t bytes, int blocks)
{
	group->bytes += (uint64_t)bytes;
	group->blocks += (uint64_t)blocks;
	if (HL_UNLIKELY(!cell))
		return;
	if (group->bytes > group->peak_bytes)
		group->entry->peak_bytes = group->peak_bytes = group->bytes;
	hl_space_change_live(HL_SPACE_POOLS, cell, bytes, blocks);
}

/* Gives bytes back to an outer block, or takes them from it. */
static void change_outer(uint32_t id, int64_t bytes)
{
	struct hl_pool_record *outer = hl_pool_record(id);

	outer->block.held += (uint64_t)bytes;
	if (!outer->block.is_freed) {
		struct hl_pool_group *group = group_of(outer->owner);
		change_live(group, hl_pool_site(group, outer->block.site)->cell, bytes, 0);
	} else if (outer->block.held == outer->block.size) {
		hl_pool_record_delete(id);
	}
}

static struct hl_range range_of(const struct hl_pool_record *record)
{
	return (struct hl_range){ .start = record->address, .end = record->address + record->block.size };
}

/* Carves a new block from the innermost block of another pool that contains it. If it is large, later blocks
 * can be carved from it in turn. */
static HL_NOINLINE void nest(uint32_t id)
{
	struct hl_pool_record *record = hl_pool_record(id);
	struct hl_range range = range_of(record);
	unsigned layer = LAYERS;

	for (; layer; layer--) {
		const struct hl_ranges *blocks = &pools.layers[layer - 1];
		const struct hl_range *around = blocks->root ? hl_ranges_after(blocks, range.start) : NULL;
		if (!around || around->start > range.start || around->end < range.end)
			continue;
		const struct hl_pool_record *outer = hl_pool_record(around->kind);
		if (outer->owner != record->owner && outer->block.held >= record->block.size) {
			record->block.outer = around->kind;
			change_outer(around->kind, -(int64_t)record->block.size);
		}
		break;
	}
	if (record->block.size < SMALLEST_OUTER_BLOCK || layer == LAYERS)
		return;
	const struct hl_range *next = hl_ranges_after(&pools.layers[layer], range.start);
	range.kind = id;
	if ((!next || next->start >= range.end) && hl_ranges_add(&pools.layers[layer], range))
		record->block.layer = (uint8_t)(layer + 1);
}

static bool has_large_blocks(void)
{
	uint32_t roots = 0;

	for (int layer = 0; layer < LAYERS; layer++)
		roots |= pools.layers[layer].root;
	return roots;
}

HL_INLINE void remove_block(struct hl_pool_group *group, uint32_t id, bool is_temporary)
{
	struct hl_pool_record *record = hl_pool_record(id);
	struct hl_pool_block *block = &record->block;
	struct hl_cell *cell = hl_pool_site(group, block->site)->cell;

	note_step();
	hl_pool_record_unindex(id);
	hl_pool_record_unlist(id);
	hl_pool_record(record->owner)->pool.block_count--;
	change_live(group, cell, -(int64_t)block->held, -1);
	if (is_temporary && block->site > hl_pool_groups.last_of_ancestors)
		cell->temporary++;
	if (HL_UNLIKELY(block->layer))
		hl_ranges_cut(&pools.layers[block->layer - 1], range_of(record), NULL);
	if (HL_UNLIKELY(block->outer))
		change_outer(block->outer, (int64_t)block->size);
	block->is_freed = true;
	if (HL_LIKELY(block->held == block->size))
		hl_pool_record_delete(id);
}

/* A change to an empty pool starts with the first of these, and any change that leaves one ends with the
 * second. */
HL_INLINE void unlist_empty(uint32_t pool)
{
	hl_pool_record_unlist(pool);
	group_of(pool)->empty_count--;
	pools.empty_count--;
}

static void delete_pool(uint32_t pool)
{
	if (pool == pools.first_pool)
		pools.first_pool = 0;
	hl_pool_record_unindex(pool);
	hl_pool_record_delete(pool);
}

HL_INLINE void list_empty(uint32_t pool)
{
	struct hl_pool_group *group = group_of(pool);

	if (HL_UNLIKELY(!group->empty_pools) && !(group->empty_pools = hl_pool_record_new())) {
		delete_pool(pool);
		return;
	}
	hl_pool_record_append(pool, group->empty_pools);
	pools.empty_count++;
	/* A pool without a name is kept only to spare its next block the making of a record. */
	if (HL_UNLIKELY(++group->empty_count > EMPTY_POOLS_PER_GROUP) &&
	    (pools.empty_count > MOST_EMPTY_POOLS || !group->name)) {
		uint32_t oldest = hl_pool_record(group->empty_pools)->next;
		unlist_empty(oldest);
		delete_pool(oldest);
	}
}

/* Nothing can be carved while there is only one pool, so its blocks are spared the layers until then. */
static void begin_nesting(void)
{
	pools.has_several = true;
	for (uint32_t id = pools.first_pool; (id = hl_pool_record(id)->next) != pools.first_pool; note_step())
		if (hl_pool_record(id)->block.size >= SMALLEST_OUTER_BLOCK)
			nest(id);
}

static HL_NOINLINE uint32_t add_pool(const void *address)
{
	uint32_t pool = hl_pool_record_new();
	struct hl_pool_record *record = pool ? hl_pool_record(pool) : NULL;

	if (!record)
		return 0;
	HL_STORE(pools.is_used, true);
	if (!pools.first_pool)
		pools.first_pool = pool;
	else if (!pools.has_several)
		begin_nesting();
	hl_pool_record_index(pool, 0, (uintptr_t)address);
	record->pool.group =
		address == HL_HEAPTRACK_POOL ? &hl_pool_groups.heaptrack : &hl_pool_groups.unnamed;
	record->pool.block_count = record->pool.newest = 0;
	return pool;
}

/* A block that is announced again replaces the earlier one, whose free the program did not tell of. */
HL_INLINE void add_block(uint32_t pool, const struct hl_pool_change *change)
{
	struct hl_pool_group *group = group_of(pool);
	uint32_t id = hl_pool_record_find(pool, (uintptr_t)change->block);

	if (HL_UNLIKELY(id))
		remove_block(group, id, false);
	uint32_t site =
		change->size < IMPOSSIBLE_SIZE && (uintptr_t)change->block <= UINTPTR_MAX - change->size
			? hl_pool_site_id(group, change->node)
			: 0;
	if (HL_UNLIKELY(!site || !(id = hl_pool_record_new()))) {
		note_loss();
		return;
	}
	hl_pool_record_index(id, pool, (uintptr_t)change->block);
	hl_pool_record_append(id, pool);
	hl_pool_record(id)->block =
		(struct hl_pool_block){ change->size, change->size, site, .epoch = hl_header->pools.epoch };
	hl_pool_record(pool)->pool.block_count++;
	hl_pool_record(pool)->pool.newest = id;
	if (pools.has_several && (change->size >= SMALLEST_OUTER_BLOCK || has_large_blocks()) && change->size)
		nest(id);
	struct hl_cell *cell = hl_pool_site(group, site)->cell;
	hl_cell_count_alloc(cell, hl_pair_of_first(change->size), change->size);
	change_live(group, cell, (int64_t)change->size, 1);
}

/* Moves a block's share of all counters but the live ones. It was live at the peak if that came after it. */
static void move_past(const struct hl_pool_block *block, bool was_counted, struct hl_cell *from,
                      struct hl_cell *to)
{
	uint32_t epoch = hl_header->pools.epoch;

	hl_cell_keep_peak_of(from, epoch);
	hl_cell_keep_peak_of(to, epoch);
	if (block->epoch != epoch && from->peak_blocks) {
		uint64_t bytes =
			from->peak_blocks == 1 ? from->peak_bytes : HL_MIN(block->held, from->peak_bytes);
		((hl_pair *)from)[HL_PAIR_AT_PEAK] -= (hl_pair){ bytes, HL_ONE_BLOCK };
		((hl_pair *)to)[HL_PAIR_AT_PEAK] += (hl_pair){ bytes, HL_ONE_BLOCK };
	}
	if (was_counted) {
		((hl_pair *)from)[HL_PAIR_ALLOCATED] -= (hl_pair){ 1, block->size };
		from->requested_bytes -= block->size;
		hl_cell_count_alloc(to, hl_pair_of_first(block->size), block->size);
	}
}

/* The live blocks go along, since a pool often gets its first blocks before its name. */
static void rename_pool(uint32_t pool, struct hl_pool_group *group)
{
	struct hl_pool_group *before = group_of(pool);

	for (uint32_t id = hl_pool_record(pool)->next, next; id != pool; id = next) {
		struct hl_pool_block *block = &hl_pool_record(id)->block;
		struct hl_pool_site from = *hl_pool_site(before, block->site);
		bool is_inherited = block->site <= hl_pool_groups.last_of_ancestors;
		uint32_t site = is_inherited ? group->inherited_site : 0;

		if (!site)
			site = hl_pool_site_id(group, from.node);
		next = hl_pool_record(id)->next;
		if (!site || !from.cell) {
			remove_block(before, id, false);
			note_loss();
			continue;
		}
		struct hl_cell *to = hl_pool_site(group, site)->cell;
		if (is_inherited) {
			group->inherited_site = site;
			block->epoch = 0;
		} else {
			block->site = site;
		}
		move_past(block, !is_inherited, from.cell, to);
		change_live(before, from.cell, -(int64_t)block->held, -1);
		change_live(group, to, (int64_t)block->held, 1);
	}
	hl_pool_record(pool)->pool.group = group;
}

static void apply(const struct hl_pool_change *change)
{
	uint32_t pool = hl_pool_record_find(0, (uintptr_t)change->pool), id;

	note_step();
	if (HL_UNLIKELY(!pool)) {
		if (change->call == HL_POOL_FREE || change->call == HL_POOL_RESET)
			return;
		if (!(pool = add_pool(change->pool))) {
			note_loss();
			return;
		}
	} else if (!hl_pool_record(pool)->pool.block_count) {
		unlist_empty(pool);
	}
	if (change->call == HL_POOL_ALLOC) {
		add_block(pool, change);
	} else if (change->call == HL_POOL_FREE) {
		if ((id = hl_pool_record_find(pool, (uintptr_t)change->block)))
			remove_block(group_of(pool), id, id == hl_pool_record(pool)->pool.newest);
	} else if (change->call == HL_POOL_RESET) {
		while ((id = hl_pool_record(pool)->next) != pool)
			remove_block(group_of(pool), id, false);
	} else if (change->group != group_of(pool)) {
		rename_pool(pool, change->group);
	}
	if (!hl_pool_record(pool)->pool.block_count)
		list_empty(pool);
}

/* Waits only for a holder that is at work. A garbage collector may have stopped it, and may be the caller. */
static HL_COLD bool wait_for_lock(void)
{
	for (uint32_t steps; (steps = HL_LOAD(pools.steps)) != HL_LOAD(pools.stopped_at);) {
		if (hl_lock_within(&pools.lock, PATIENCE_NS))
			return true;
		if (HL_LOAD(pools.steps) == steps)
			HL_STORE(pools.stopped_at, steps);
	}
	return false;
}

/* The changes in the queue came first, so they are applied first. */
HL_INLINE bool lock_and_drain(void)
{
	if (HL_UNLIKELY(!hl_try_lock(&pools.lock)) && !wait_for_lock())
		return false;
	if (HL_UNLIKELY(!hl_pool_queue_is_empty()))
		hl_pool_queue_drain(apply);
	return true;
}

/* A change that was queued while the lock was held must not wait for the program's next call. */
HL_INLINE void drain_if_unlocked(void)
{
	while (HL_UNLIKELY(!hl_pool_queue_is_empty()) && hl_try_lock(&pools.lock)) {
		hl_pool_queue_drain(apply);
		hl_unlock(&pools.lock);
	}
}

static HL_COLD void enqueue(const struct hl_pool_change *change)
{
	HL_STORE(pools.is_used, true);
	if (!hl_pool_queue_add(change))
		note_loss();
	else if (__atomic_add_fetch(&pools.queued, 1, __ATOMIC_RELAXED) % CHANGES_PER_WAIT == 0)
		HL_STORE(pools.stopped_at, HL_LOAD(pools.steps) - 1);
}

/* A signal handler that has interrupted the holder of any lock must not wait: it may be that holder which
 * this lock's holder is waiting for. */
void hl_pools_submit(const struct hl_pool_change *change)
{
	if (HL_LIKELY(!hl_locks_are_in_use() && lock_and_drain())) {
		apply(change);
		hl_unlock(&pools.lock);
	} else {
		enqueue(change);
	}
	drain_if_unlocked();
}

static uint64_t node_itself(enum hl_space space, uint32_t node)
{
	(void)space;
	return node;
}

uint32_t hl_pools_node_of(struct hl_level *level, size_t size, bool *is_whole)
{
	uint64_t node = hl_map_get(&node_by_hash, level->hash);

	*is_whole = node;
	return (uint32_t)(node ? node
	                       : hl_space_find_stack(HL_SPACE_POOLS, &node_by_hash, level, size,
	                                             node_itself));
}

bool hl_pools_are_used(void)
{
	return HL_LOAD(pools.is_used);
}

bool hl_pools_hold(void)
{
	return lock_and_drain();
}

void hl_pools_release(void)
{
	hl_unlock(&pools.lock);
	drain_if_unlocked();
}

/* NULL unless the record is a live block. */
static const struct hl_cell *cell_of(uint32_t id)
{
	const struct hl_pool_record *record = id ? hl_pool_record(id) : NULL;

	if (!record || !record->owner || record->block.is_freed)
		return NULL;
	return hl_pool_site(group_of(record->owner), record->block.site)->cell;
}

bool hl_pools_next_block(uint32_t *id, size_t least, struct hl_pool_extent *extent)
{
	while (*id < hl_pool_records.used) {
		const struct hl_pool_record *record = hl_pool_record(++*id);
		if (record->block.size >= least && cell_of(*id)) {
			*extent = (struct hl_pool_extent){ record->address,
				                           record->address + record->block.size, cell_of(*id),
				                           cell_of(record->block.outer) };
			return true;
		}
	}
	return false;
}

void hl_pools_before_fork(void)
{
	if (HL_LOAD(pools.is_used) && !hl_locks_are_in_use() &&
	    hl_lock_within(&pools.lock, HL_FORK_PATIENCE_NS))
		HL_STORE(pools.is_held_for_fork, true);
}

static bool unlock_after_fork(void)
{
	if (!HL_LOAD(pools.is_held_for_fork) || HL_LOAD(pools.lock.holder) != &hl_tls)
		return false;
	HL_STORE(pools.is_held_for_fork, false);
	hl_unlock(&pools.lock);
	return true;
}

void hl_pools_after_fork_in_parent(void)
{
	if (unlock_after_fork())
		drain_if_unlocked();
}

/* The queue is left to hl_pools_reset, since the cells are still those of the parent's profile. */
void hl_pools_after_fork_in_child(void)
{
	unlock_after_fork();
}

/* The stack is a node of the parent's profile, and so is left out. */
static void apply_parents(const struct hl_pool_change *change)
{
	struct hl_pool_change own = *change;

	own.node = 0;
	apply(&own);
}

static void discard(const struct hl_pool_change *change)
{
	(void)change;
}

void hl_pools_reset(void)
{
	if (hl_lock_is_held(&pools.lock)) {
		pools = (struct pools){ 0 };
		hl_pool_records = (struct hl_pool_records){ 0 };
		hl_pool_queue_drain(discard);
		note_loss();
	}
	node_by_hash = (struct hl_map)HL_MAP(HL_MAP_SHARED);
	hl_pool_groups_reset(pools.is_used);
	if (!hl_pool_queue_is_empty())
		hl_pool_queue_drain(apply_parents);
}
