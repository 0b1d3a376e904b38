#include "track/stacks/cell_lookup.h"

#include "base/memory.h"
#include "base/quota.h"
#include "base/settings.h"
#include "store/chunks.h"
#include "track/stacks/stack_quota.h"
#include "track/stacks/tree.h"

/* In a process with many threads, each has a smaller cache. */
enum { RECENT_SITES = 4096, MANY_THREADS = 16, RECENT_SITES_AMONG_MANY = 256 };

/* What a table of rationed cells holds. A whole stack's cell has no claims to make. */
union rationed {
	struct {
		uint32_t cell;
		uint32_t held_kib; /* at its last claim of growth, or WHOLE */
	};
	uint64_t bits;
};

#define WHOLE UINT32_MAX

struct hl_recent_site {
	uint64_t key; /* of the whole stack */
	union rationed site;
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

/* Whether a stack has a claim of growth on the cell of its shortened form. A leak's stack comes again and
 * again, and most others with that form come only once. So one that is not in the thread's cache has to wait
 * until the cell has grown twice. */
static bool has_grown(union rationed site, bool is_repeat)
{
	if (!site.cell || site.held_kib == WHOLE)
		return false;
	uint64_t grown = hl_stack_quota_grown_size((uint64_t)site.held_kib << 10);
	return held_bytes(site.cell) >= (is_repeat ? grown : hl_stack_quota_grown_size(grown));
}

/* Where the cell of a stack is kept, or would be. */
struct place {
	struct hl_map *map;
	uint64_t key;
	union rationed site;
};

static struct place place_of(struct hl_thread *thread, const struct hl_level *level)
{
	struct place own = { &thread->owner->rationed_cells,
		             hl_cells_key(thread, level->hash),
		             { .bits = 0 } };
	bool has_many = hl_threads.count > 1 || thread->tag->id;

	own.site.bits = hl_map_get(own.map, own.key);
	/* Estimates are not added atomically, so a sampled profile cannot share. */
	if (own.site.cell || !has_many || HL_SETTING(STACK_SAMPLING) || !hl_stack_quota_is_tight())
		return own;
	return (struct place){ &shared_cells,
		               level->hash,
		               { .bits = hl_map_get(&shared_cells, level->hash) } };
}

static union rationed add_at(struct hl_thread *thread, struct place place, struct hl_level *level,
                             enum hl_exemption claim, uint32_t held_kib)
{
	union rationed site = { .held_kib = held_kib };
	bool is_shared = place.map == &shared_cells;

	if (place.site.cell)
		return place.site;
	if (!hl_quota_is_full() && !hl_map_reserve(place.map)) {
		hl_note_loss(HL_LOSS_MEMORY);
		return site;
	}
	uint32_t node = hl_stack_quota_node_of(level, claim);
	site.cell = is_shared ? hl_cells_add_shared(node) : hl_cells_add(thread->owner, thread->tag, node);
	if (site.cell)
		hl_map_put(place.map, place.key, site.bits);
	if (site.cell && is_shared)
		hl_note_flag(HL_FLAG_CELLS_SHARED);
	return site;
}

static struct hl_recent_site *recent_of(const struct hl_thread *thread, uint64_t key)
{
	return &thread->recent_sites[hl_map_key(key) & thread->recent_mask];
}

static bool is_recent(const struct hl_thread *thread, uint64_t key)
{
	return thread->recent_sites && recent_of(thread, key)->key == key;
}

/* Holds hl_storage_lock. */
static union rationed find_rationed(struct hl_thread *thread, struct hl_level *level, size_t requested)
{
	struct place whole = place_of(thread, level);
	struct hl_level *shortened = whole.site.cell ? level : hl_stack_quota_shorten(level);

	if (!shortened) {
		hl_note_loss(HL_LOSS_MEMORY);
		return (union rationed){ .bits = 0 };
	}
	if (shortened == level)
		return add_at(thread, whole, level, HL_EXEMPT_NONE, WHOLE);

	struct place form = place_of(thread, shortened);
	bool is_growing = has_grown(form.site, is_recent(thread, hl_cells_key(thread, level->hash)));
	if (is_growing) {
		form.site.held_kib = (uint32_t)HL_MIN(held_bytes(form.site.cell) >> 10, WHOLE - 1);
		hl_map_put(form.map, form.key, form.site.bits);
	}
	enum hl_exemption claim = hl_stack_quota_exemption(shortened, requested, is_growing);
	return claim ? add_at(thread, whole, level, claim, WHOLE) : add_at(thread, form, shortened, claim, 0);
}

/* 0 if the stack may have a claim by now. */
static uint32_t recent_cell(const struct hl_thread *thread, uint64_t key, size_t requested)
{
	if (!is_recent(thread, key))
		return 0;
	union rationed site = recent_of(thread, key)->site;
	bool is_large = requested && site.held_kib != WHOLE && requested >= hl_stack_quota_large_size();
	return is_large || has_grown(site, true) ? 0 : site.cell;
}

static bool is_own(uint32_t id)
{
	return hl_cells_group(id)->owner;
}

/* Only the thread's main table leads to the short paths. A shortened stack stays out of it, so that it can
 * still make a claim. */
static void remember(struct hl_thread *thread, uint64_t key, union rationed site)
{
	struct hl_map *main_table = &thread->owner->cell_by_hash;

	if (site.held_kib == WHOLE && is_own(site.cell) && hl_map_growth(main_table) <= hl_quota_part(1) &&
	    hl_map_put(main_table, key, site.cell))
		return;
	if (!thread->recent_sites) {
		size_t count = hl_threads.count < MANY_THREADS ? RECENT_SITES : RECENT_SITES_AMONG_MANY;
		thread->recent_mask = (uint32_t)count - 1;
		thread->recent_sites = hl_memory_take(count * sizeof(struct hl_recent_site));
	}
	if (thread->recent_sites)
		*recent_of(thread, key) = (struct hl_recent_site){ key, site };
}

static uint32_t add_rationed(struct hl_thread *thread, struct hl_level *level, size_t requested)
{
	uint64_t key = hl_cells_key(thread, level->hash);
	uint32_t id = recent_cell(thread, key, requested);

	if (id)
		return id;
	if (!hl_lock_or_note_loss(&hl_storage_lock))
		return 0;
	union rationed site = find_rationed(thread, level, requested);
	hl_unlock(&hl_storage_lock);
	if (site.cell)
		remember(thread, key, site);
	return site.cell;
}

uint32_t hl_cell_lookup_add(struct hl_thread *thread, struct hl_level *level, size_t requested)
{
	uint32_t id = hl_stack_quota_is_ample(hl_map_growth(&thread->owner->cell_by_hash))
	                      ? add_exactly(thread, level)
	                      : add_rationed(thread, level, requested);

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
