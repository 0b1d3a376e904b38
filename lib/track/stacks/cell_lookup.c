#include "track/stacks/cell_lookup.h"

#include "base/memory.h"
#include "base/quota.h"
#include "base/settings.h"
#include "store/chunks.h"
#include "track/stacks/stack_quota.h"
#include "track/stacks/tree.h"

/* In a process with many threads, each has a smaller cache. */
enum { RECENT_STACKS = 4096, MANY_THREADS = 16, RECENT_STACKS_AMONG_MANY = 256 };

/* The value in the maps of cells that were added once the quota was short. */
union cell_ref {
	struct {
		uint32_t cell;
		/* What the cell held when it last earned HL_EXEMPT_GROWING; WHOLE for a whole stack. */
		uint32_t held_kib;
	};
	uint64_t bits;
};

#define WHOLE UINT32_MAX

struct hl_recent_stack {
	uint64_t key; /* of the whole stack */
	union cell_ref ref;
};

static struct hl_map shared_cells; /* by the hash of the stack; under hl_storage_lock */

void hl_cell_lookup_reset(void)
{
	shared_cells = (struct hl_map)HL_MAP(HL_MAP_WITHHELD);
	hl_stack_quota_reset();
}

static uint32_t add_exactly(struct hl_thread *thread, struct hl_level *level)
{
	struct hl_cell_owner *owner = thread->owner;

	if (!hl_map_reserve(&owner->cell_by_hash)) {
		hl_note_loss(HL_LOSS_MEMORY);
		return 0;
	}
	if (!hl_lock_or_note_loss(&hl_storage_lock))
		return 0;
	uint32_t id = hl_cells_add(owner, thread->tag, hl_tree_node_of(level));
	hl_unlock(&hl_storage_lock);
	if (id)
		hl_map_put(&owner->cell_by_hash, hl_cells_key(thread, level->hash), id);
	return id;
}

static uint64_t held_bytes(uint32_t id)
{
	return (uint64_t)HL_MAX((int64_t)hl_cells_whole(id).live_bytes, 0);
}

/* Whether a stack earns HL_EXEMPT_GROWING from the cell of its shortened form. A leak's stack comes again and
 * again, while most other stacks with that form come only once. So a stack that is not in the thread's cache
 * must wait until the cell has grown twice. */
static bool has_grown(union cell_ref ref, bool is_repeat)
{
	if (!ref.cell || ref.held_kib == WHOLE)
		return false;
	uint64_t grown = hl_stack_quota_grown_size((uint64_t)ref.held_kib << 10);
	return held_bytes(ref.cell) >= (is_repeat ? grown : hl_stack_quota_grown_size(grown));
}

/* Where the cell of a stack is kept, or would be. */
struct cell_slot {
	struct hl_map *map;
	uint64_t key;
	union cell_ref ref;
};

static struct cell_slot slot_of(struct hl_thread *thread, const struct hl_level *level)
{
	struct cell_slot slot = { .map = &thread->owner->late_cells,
		                  .key = hl_cells_key(thread, level->hash) };
	bool has_many = hl_threads.count > 1 || thread->tag->id;

	slot.ref.bits = hl_map_get(slot.map, slot.key);
	/* Estimates are not added atomically, so a sampled profile cannot share. */
	if (slot.ref.cell || !has_many || HL_SETTING(STACK_SAMPLING) || !hl_stack_quota_is_tight())
		return slot;
	slot = (struct cell_slot){ .map = &shared_cells, .key = level->hash };
	slot.ref.bits = hl_map_get(slot.map, slot.key);
	return slot;
}

static union cell_ref add_at(struct hl_thread *thread, struct cell_slot cell_slot, struct hl_level *level,
                             enum hl_exemption exemption, uint32_t held_kib)
{
	union cell_ref ref = { .held_kib = held_kib };
	bool is_shared = cell_slot.map == &shared_cells;

	if (cell_slot.ref.cell)
		return cell_slot.ref;
	if (!hl_quota_is_full() && !hl_map_reserve(cell_slot.map)) {
		hl_note_loss(HL_LOSS_MEMORY);
		return ref;
	}
	uint32_t node = hl_stack_quota_node_of(level, exemption);
	ref.cell = is_shared ? hl_cells_add_shared(node) : hl_cells_add(thread->owner, thread->tag, node);
	if (ref.cell)
		hl_map_put(cell_slot.map, cell_slot.key, ref.bits);
	if (ref.cell && is_shared)
		hl_note_flag(HL_FLAG_CELLS_SHARED);
	return ref;
}

static struct hl_recent_stack *recent_of(const struct hl_thread *thread, uint64_t key)
{
	return &thread->recent_stacks[hl_map_key(key) & thread->recent_mask];
}

static bool is_recent(const struct hl_thread *thread, uint64_t key)
{
	return thread->recent_stacks && recent_of(thread, key)->key == key;
}

/* Holds hl_storage_lock. */
static union cell_ref find_within_quota(struct hl_thread *thread, struct hl_level *level, size_t requested)
{
	struct cell_slot whole = slot_of(thread, level);
	struct hl_level *shortened = whole.ref.cell ? level : hl_stack_quota_shorten(level);

	if (!shortened) {
		hl_note_loss(HL_LOSS_MEMORY);
		return (union cell_ref){ .bits = 0 };
	}
	if (shortened == level)
		return add_at(thread, whole, level, HL_EXEMPT_NONE, WHOLE);

	struct cell_slot form = slot_of(thread, shortened);
	bool is_growing = has_grown(form.ref, is_recent(thread, hl_cells_key(thread, level->hash)));
	if (is_growing) {
		form.ref.held_kib = (uint32_t)HL_MIN(held_bytes(form.ref.cell) >> 10, WHOLE - 1);
		hl_map_put(form.map, form.key, form.ref.bits);
	}
	enum hl_exemption exemption = hl_stack_quota_exemption(shortened, requested, is_growing);
	return exemption ? add_at(thread, whole, level, exemption, WHOLE)
	                 : add_at(thread, form, shortened, exemption, 0);
}

/* The cached cell. 0 if there is none, or if the stack may have earned an exemption by now. */
static uint32_t recent_cell(const struct hl_thread *thread, uint64_t key, size_t requested)
{
	if (!is_recent(thread, key))
		return 0;
	union cell_ref ref = recent_of(thread, key)->ref;
	bool is_large = requested && ref.held_kib != WHOLE && requested >= hl_stack_quota_large_size();
	return is_large || has_grown(ref, true) ? 0 : ref.cell;
}

static bool is_own(uint32_t id)
{
	return hl_cells_group(id)->owner;
}

/* The fast paths use only the thread's main table. A shortened stack stays out of it, so that it comes here
 * again and can still earn an exemption. */
static void remember(struct hl_thread *thread, uint64_t key, union cell_ref ref)
{
	struct hl_map *main_table = &thread->owner->cell_by_hash;

	if (ref.held_kib == WHOLE && is_own(ref.cell) && hl_map_growth(main_table) <= hl_quota_part(1) &&
	    hl_map_put(main_table, key, ref.cell))
		return;
	if (!thread->recent_stacks) {
		size_t count = hl_threads.count < MANY_THREADS ? RECENT_STACKS : RECENT_STACKS_AMONG_MANY;
		thread->recent_mask = (uint32_t)count - 1;
		thread->recent_stacks = hl_memory_take(count * sizeof(struct hl_recent_stack));
	}
	if (thread->recent_stacks)
		*recent_of(thread, key) = (struct hl_recent_stack){ key, ref };
}

static uint32_t add_within_quota(struct hl_thread *thread, struct hl_level *level, size_t requested)
{
	uint64_t key = hl_cells_key(thread, level->hash);
	uint32_t id = recent_cell(thread, key, requested);

	if (id)
		return id;
	if (!hl_lock_or_note_loss(&hl_storage_lock))
		return 0;
	union cell_ref ref = find_within_quota(thread, level, requested);
	hl_unlock(&hl_storage_lock);
	if (ref.cell)
		remember(thread, key, ref);
	return ref.cell;
}

uint32_t hl_cell_lookup_add(struct hl_thread *thread, struct hl_level *level, size_t requested)
{
	uint32_t id = hl_stack_quota_is_ample(hl_map_growth(&thread->owner->cell_by_hash))
	                      ? add_exactly(thread, level)
	                      : add_within_quota(thread, level, requested);

	thread->cells = thread->owner->cell_by_hash.table;
	hl_stack_usage_follow_owner(thread);
	if (is_own(id))
		return id;
	thread->shared_cell = id;
	return 0;
}

uint32_t hl_cell_lookup_cached(const struct hl_thread *thread, uint64_t hash)
{
	uint32_t id = recent_cell(thread, hl_cells_key(thread, hash), 0);

	return is_own(id) ? id : 0;
}
