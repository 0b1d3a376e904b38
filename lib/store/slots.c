#include "store/slots.h"

#include <string.h>

void *hl_slots_add(struct hl_slots *slots, const void *entry, uint64_t time_ns)
{
	uint64_t *slot = NULL;
	uint32_t id;

	if (slots->spare_count)
		slot = memcpy(((void **)slots->spare.items)[--slots->spare_count], entry,
		              slots->table.entry_size);
	else if (hl_array_fit(&slots->spare, slots->table.count + 1, sizeof slot))
		slot = hl_table_add(&slots->table, entry, 1, &id);
	if (slot)
		HL_PUBLISH(*slot, time_ns);
	return slot;
}

void hl_slots_release(struct hl_slots *slots, void *slot)
{
	HL_STORE(*(uint64_t *)slot, 0);
	HL_ORDER_STORES();
	((void **)slots->spare.items)[slots->spare_count++] = slot;
}
