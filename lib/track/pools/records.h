/* records.h: the table that holds the program's pools and their live blocks.
 *
 * A record has an id, which stays while the table grows and moves. It is found by its owner and address
 * through a chained hash table, so two pools can have blocks at one address. It is also in one circular list,
 * so that a pool's blocks can be visited without a search. A record takes 56 bytes and at most 8 in the hash
 * table. Like the shadow table, they follow the program's size and are outside the quota.
 * Threads: the owner serialises all use. */
#ifndef HL_TRACK_POOLS_RECORDS_H
#define HL_TRACK_POOLS_RECORDS_H

#include "base/memory.h"

struct hl_pool_record {
	uintptr_t address;
	uint32_t owner; /* of a block, its pool; 0 in a pool */
	uint32_t chain; /* the next record of its bucket, or the next unused one */
	/* A pool with blocks heads their list. An empty pool is in the list of its group's empty pools. */
	uint32_t previous, next;
	union {
		struct hl_pool_block {
			uint64_t size;
			uint64_t held; /* the size, less that of the blocks that are carved from it */
			uint32_t site;
			uint32_t epoch; /* of the peak, before the block came */
			uint32_t outer; /* the block that it is carved from, or 0 */
			uint8_t layer;  /* 1 + its index in the layers of large blocks, or 0 */
			bool is_freed;  /* the record stays until the blocks that are carved from it go */
		} block;
		struct {
			struct hl_pool_group *group;
			uint32_t block_count;
			uint32_t newest; /* freeing it next makes it a temporary */
		} pool;
	};
};

/* All zero is an empty table. */
extern HL_HIDDEN struct hl_pool_records {
	struct hl_array records, buckets;
	uint32_t used, first_unused;
	unsigned bucket_bits;
} hl_pool_records;

/* Valid until the next hl_pool_record_new. */
HL_INLINE struct hl_pool_record *hl_pool_record(uint32_t id)
{
	return (struct hl_pool_record *)hl_pool_records.records.items + id;
}

/* The table must have had a record. */
HL_INLINE uint32_t *hl_pool_bucket(uint32_t owner, uintptr_t address)
{
	uint64_t hash = (address + ((uint64_t)owner << 36)) * 0x9e3779b97f4a7c15U;

	return (uint32_t *)hl_pool_records.buckets.items + (hash >> (64 - hl_pool_records.bucket_bits));
}

/* 0 if there is none. */
HL_INLINE uint32_t hl_pool_record_find(uint32_t owner, uintptr_t address)
{
	uint32_t id = hl_pool_records.used ? *hl_pool_bucket(owner, address) : 0;

	while (id && (hl_pool_record(id)->address != address || hl_pool_record(id)->owner != owner))
		id = hl_pool_record(id)->chain;
	return id;
}

/* Adds an unused record. False for lack of memory. */
bool hl_pool_records_grow(void);

/* A record that is a list by itself, and is not indexed. 0 for lack of memory. */
HL_INLINE uint32_t hl_pool_record_new(void)
{
	if (HL_UNLIKELY(!hl_pool_records.first_unused) && !hl_pool_records_grow())
		return 0;
	uint32_t id = hl_pool_records.first_unused;
	struct hl_pool_record *record = hl_pool_record(id);

	hl_pool_records.first_unused = record->chain;
	record->previous = record->next = id;
	return id;
}

/* The record must be neither indexed nor listed. */
HL_INLINE void hl_pool_record_delete(uint32_t id)
{
	hl_pool_record(id)->chain = hl_pool_records.first_unused;
	hl_pool_records.first_unused = id;
}

/* Lets hl_pool_record_find find the record. */
HL_INLINE void hl_pool_record_index(uint32_t id, uint32_t owner, uintptr_t address)
{
	struct hl_pool_record *record = hl_pool_record(id);
	uint32_t *bucket = hl_pool_bucket(owner, address);

	record->address = address;
	record->owner = owner;
	record->chain = *bucket;
	*bucket = id;
}

HL_INLINE void hl_pool_record_unindex(uint32_t id)
{
	const struct hl_pool_record *record = hl_pool_record(id);
	uint32_t *link = hl_pool_bucket(record->owner, record->address);

	while (*link != id)
		link = &hl_pool_record(*link)->chain;
	*link = record->chain;
}

/* Makes the record the last of the list that `head` starts. */
HL_INLINE void hl_pool_record_append(uint32_t id, uint32_t head)
{
	uint32_t last = hl_pool_record(head)->previous;

	hl_pool_record(id)->previous = last;
	hl_pool_record(id)->next = head;
	hl_pool_record(last)->next = hl_pool_record(head)->previous = id;
}

/* Takes the record out of its list, and makes it a list by itself. */
HL_INLINE void hl_pool_record_unlist(uint32_t id)
{
	struct hl_pool_record *record = hl_pool_record(id);

	hl_pool_record(record->previous)->next = record->next;
	hl_pool_record(record->next)->previous = record->previous;
	record->previous = record->next = id;
}

#endif
