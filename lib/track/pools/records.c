#include "track/pools/records.h"

#include "base/quota.h"

enum { FIRST_BUCKET_BITS = 7 };

struct hl_pool_records hl_pool_records;

static bool fit_outside_quota(struct hl_array *array, size_t count, size_t item_size)
{
	size_t before = array->size;

	if (count * item_size <= before)
		return true;
	bool has_grown = hl_array_grow(array, count * item_size);
	hl_quota_spend(-(int64_t)(array->size - before));
	return has_grown;
}

/* A bucket's number is the top bits of a hash. So each splits into two at twice its index, and going down
 * from the last overwrites none that is still to be split. */
static bool add_buckets(void)
{
	struct hl_pool_records *table = &hl_pool_records;
	size_t count = table->bucket_bits ? (size_t)1 << table->bucket_bits : 0;
	unsigned bits = count ? table->bucket_bits + 1 : FIRST_BUCKET_BITS;

	if (!fit_outside_quota(&table->buckets, (size_t)1 << bits, sizeof(uint32_t)))
		return false;
	table->bucket_bits = bits;
	for (uint32_t *buckets = table->buckets.items; count--;) {
		uint32_t next = buckets[count];
		buckets[count] = 0;
		for (uint32_t id; (id = next);) {
			const struct hl_pool_record *record = hl_pool_record(id);
			next = record->chain;
			hl_pool_record_index(id, record->owner, record->address);
		}
	}
	return true;
}

bool hl_pool_records_grow(void)
{
	struct hl_pool_records *table = &hl_pool_records;
	bool is_crowded = !table->bucket_bits || (uint64_t)table->used >> table->bucket_bits;

	if (table->used == UINT32_MAX || (is_crowded && !add_buckets()) ||
	    !fit_outside_quota(&table->records, (size_t)table->used + 2, sizeof(struct hl_pool_record)))
		return false;
	hl_pool_record_delete(++table->used);
	return true;
}
