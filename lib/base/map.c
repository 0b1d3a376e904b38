#include "base/map.h"

#include "base/memory.h"
#include "base/quota.h"
#include "common/sys/sys.h"

#include <string.h>
#include <sys/mman.h>

enum { FIRST_SLOTS = 16, FIRST_SHARED_SLOTS = 1024, LARGE_SLOTS = 1 << 16 };

/* A shared table that is rebuilt at the same size goes into the memory of the one before it, which a slow
 * reader might still be using. From this size on, filling a table takes far longer than any lookup, so the
 * reuse is safe. */
enum { FIRST_REUSED_SLOTS = 1 << 14 };

union hl_map_empty hl_map_empty;

static size_t table_size(uint64_t slots)
{
	return sizeof(struct hl_map_table) + slots * sizeof(struct hl_map_slot);
}

static void put(struct hl_map_table *table, uint64_t key, uint64_t value)
{
	uint64_t position;

	table->count += !hl_map_table_find(table, table->mask, key, &position);
	struct hl_map_slot *slot = hl_map_slot_at(table, position);
	/* The key goes first: a reader that comes between the two sees the value 0, which means absent. */
	HL_PUBLISH(slot->key, key);
	HL_PUBLISH(slot->value, value);
}

static bool is_shared(const struct hl_map *map)
{
	return map->kind >= HL_MAP_SHARED;
}

static bool gives_pages_back(const struct hl_map *map, uint64_t slots)
{
	return map->kind == HL_MAP_CACHE && slots >= FIRST_REUSED_SLOTS;
}

static struct hl_map_table *make_table(struct hl_map *map, uint64_t slots)
{
	struct hl_map_table *spare = map->spare;
	size_t size = table_size(slots);

	map->spare = NULL;
	if (spare && slots == hl_map_slot_count(map->table)) {
		hl_quota_spend(gives_pages_back(map, slots) ? (int64_t)size : 0);
		spare->count = 0;
		memset(spare->slots, 0, slots * sizeof *spare->slots);
		return spare;
	}
	enum hl_memory_use use = HL_MEMORY_FILLED | (map->kind == HL_MAP_WITHHELD ? HL_MEMORY_WITHHELD : 0);
	struct hl_map_table *table =
		size <= HL_SMALL_TABLE ? hl_memory_take(size) : hl_memory_map_for(size, use);
	hl_quota_spend(table ? (int64_t)size : 0);
	return table;
}

/* Readers may still be in a shared table, so it stays mapped. */
static void retire(struct hl_map *map, struct hl_map_table *old)
{
	uint64_t slots = hl_map_slot_count(old);
	size_t size = table_size(slots);

	if (gives_pages_back(map, slots)) {
		HL_SYS(SYS_madvise, old, size, MADV_DONTNEED);
		hl_quota_spend(-(int64_t)size);
	} else if (!is_shared(map) && size > HL_SMALL_TABLE) {
		hl_memory_unmap(old, size);
		hl_quota_spend(-(int64_t)size);
		return;
	}
	if (slots == hl_map_slot_count(map->table))
		map->spare = old;
}

static bool replace_table(struct hl_map *map, uint64_t slots, bool keeps_keys)
{
	struct hl_map_table *old = map->table, *table = make_table(map, slots);

	if (!table)
		return false;
	table->mask = 2 * (slots - 1);
	for (uint64_t i = 0; keeps_keys && i < hl_map_slot_count(old); i++)
		if (old->slots[i].value)
			put(table, old->slots[i].key, old->slots[i].value);
	HL_PUBLISH(map->table, table);
	retire(map, old);
	return true;
}

/* For speed, a table grows when it is half full, and a shared one when a quarter full. It fills one more
 * quarter first if it is so large that it misses the cache anyway, or if the quota is running out. */
size_t hl_map_growth(const struct hl_map *map)
{
	uint64_t slots = hl_map_slot_count(map->table), sparse_count = slots / (is_shared(map) ? 4 : 2);

	if (map->table->count < sparse_count)
		return 0;
	bool is_dense = slots >= (is_shared(map) ? 4 : 1) * LARGE_SLOTS || !hl_quota_is_below(HL_MARK_EXACT);
	return is_dense && map->table->count < sparse_count + slots / 4 ? 0 : table_size(2 * slots);
}

bool hl_map_clear(struct hl_map *map)
{
	return !map->table->count || replace_table(map, hl_map_slot_count(map->table), false);
}

bool hl_map_reserve(struct hl_map *map)
{
	const struct hl_map_table *old = map->table;
	uint64_t slots = hl_map_slot_count(old), keys = 0;

	if (!hl_map_growth(map))
		return true;
	/* A table that is full of dropped keys needs no more room. */
	for (uint64_t i = 0; i < slots; i++)
		keys += old->slots[i].value != 0;
	bool keeps_size = keys < old->count / 2 && (!is_shared(map) || slots >= FIRST_REUSED_SLOTS);
	uint64_t grown = HL_MAX(2 * slots, is_shared(map) ? FIRST_SHARED_SLOTS : FIRST_SLOTS);
	return replace_table(map, keeps_size ? slots : grown, true) || old->count + 1 < slots - slots / 8;
}

bool hl_map_put(struct hl_map *map, uint64_t key, uint64_t value)
{
	if (!hl_map_reserve(map))
		return false;
	put(map->table, key, value);
	return true;
}

void hl_map_drop(struct hl_map *map, uint64_t key)
{
	if (hl_map_get(map, key))
		put(map->table, key, 0);
}
