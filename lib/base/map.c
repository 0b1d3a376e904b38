#include "base/map.h"

#include "base/memory.h"

enum { FIRST_SLOTS = 16, FIRST_SHARED_SLOTS = 1024 };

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
	/* The key goes first: a reader that comes between the two finds nothing, which is true. */
	HL_PUBLISH(slot->key, key);
	HL_PUBLISH(slot->value, value);
}

static struct hl_map_table *make_table(const struct hl_map *map, size_t size)
{
	if (size <= HL_SMALL_TABLE)
		return hl_memory_take(size);
	return hl_memory_map_for(size,
	                         HL_MEMORY_FILLED | (map->kind == HL_MAP_WITHHELD ? HL_MEMORY_WITHHELD : 0));
}

bool hl_map_reserve(struct hl_map *map)
{
	struct hl_map_table *old = map->table;
	uint64_t slots = hl_map_slot_count(old);
	bool is_shared = map->kind == HL_MAP_SHARED;

	if (old->count < slots / (is_shared ? 4 : 2))
		return true;
	uint64_t grown = HL_MAX(2 * slots, is_shared ? FIRST_SHARED_SLOTS : FIRST_SLOTS);
	struct hl_map_table *table = make_table(map, table_size(grown));
	if (!table)
		return old->count + 1 < slots - slots / 8;
	table->mask = 2 * (grown - 1);
	for (uint64_t i = 0; i < slots; i++)
		if (old->slots[i].value)
			put(table, old->slots[i].key, old->slots[i].value);
	HL_PUBLISH(map->table, table);
	if (!is_shared && table_size(slots) > HL_SMALL_TABLE)
		hl_memory_unmap(old, table_size(slots));
	return true;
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
