/* map.h: a hash table from nonzero 64-bit keys to 64-bit values, where 0 means absent. A key's low bits are
 * its position, so they must be well spread. A lookup reads one cache line, as a rule. Threads: one writer at
 * a time. A shared map may be read by any thread meanwhile, without a lock. Such a reader can miss a key
 * while the table is being replaced. Tables count towards the quota. */
#ifndef HL_BASE_MAP_H
#define HL_BASE_MAP_H

#include "common/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_map_slot {
	uint64_t key, value;
};

struct hl_map_table {
	uint64_t mask; /* twice the index of the last slot */
	uint64_t count;
	struct hl_map_slot slots[];
};

enum hl_map_kind {
	HL_MAP_PLAIN,
	HL_MAP_WITHHELD, /* not inherited by forked children: see memory.h */
	HL_MAP_SHARED,   /* outgrown tables stay mapped for their readers, and tables are sparser */
	HL_MAP_CACHE,    /* shared as well, but a large table that was replaced reads as empty */
};

struct hl_map {
	struct hl_map_table *table;
	enum hl_map_kind kind;
	struct hl_map_table *spare; /* the previous table, kept for reuse if it has the same size */
};

extern HL_HIDDEN union hl_map_empty {
	struct hl_map_table table;
	uint64_t room_for_one_slot[4];
} hl_map_empty;

#define HL_MAP(kind) \
	{ \
		&hl_map_empty.table, kind, NULL \
	}

HL_INLINE uint64_t hl_map_slot_count(const struct hl_map_table *table)
{
	return table->mask / 2 + 1;
}

/* `position` counts words, of which a slot has two. So finding a slot takes one instruction. */
HL_INLINE struct hl_map_slot *hl_map_slot_at(const struct hl_map_table *table, uint64_t position)
{
	return (struct hl_map_slot *)((const uint64_t *)table->slots + position);
}

/* If the key is absent, *position is that of a slot that was free. */
HL_INLINE bool hl_map_table_find(const struct hl_map_table *table, uint64_t mask, uint64_t key,
                                 uint64_t *position)
{
	uint64_t found;

	for (*position = key & mask;
	     HL_UNLIKELY((found = HL_ACQUIRE(hl_map_slot_at(table, *position)->key)) != key);
	     *position = (*position + 2) & mask)
		if (!found)
			return false;
	return true;
}

HL_INLINE uint64_t hl_map_table_get(const struct hl_map_table *table, uint64_t mask, uint64_t key)
{
	uint64_t position;

	return hl_map_table_find(table, mask, key, &position)
	               ? HL_ACQUIRE(hl_map_slot_at(table, position)->value)
	               : 0;
}

HL_INLINE uint64_t hl_map_get(const struct hl_map *map, uint64_t key)
{
	const struct hl_map_table *table = HL_ACQUIRE(map->table);

	return hl_map_table_get(table, table->mask, key);
}

/* Makes a well-spread key of any number. Different numbers give different keys, and only 0 gives 0. */
HL_INLINE uint64_t hl_map_key(uint64_t number)
{
	uint64_t product = number * 0x9e3779b97f4a7c15U;

	return product << 32 | product >> 32;
}

/* Removes the key. Its slot stays in use until the table is rebuilt. */
void hl_map_drop(struct hl_map *map, uint64_t key);

/* The size of the table that the next put of a new key may need, or 0 if there is room. */
size_t hl_map_growth(const struct hl_map *map);

/* Drops all keys. False if there is no memory. */
bool hl_map_clear(struct hl_map *map);

/* Makes sure that the next put of a new key succeeds. False if there is no memory. */
bool hl_map_reserve(struct hl_map *map);
bool hl_map_put(struct hl_map *map, uint64_t key, uint64_t value);

#endif
