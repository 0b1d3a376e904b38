/* slots.h: a table of the profile whose entries are used again. Each starts with a time of 64 bits, which is
 * 0 while the entry is not in use. Threads: hold hl_storage_lock. */
#ifndef HL_STORE_SLOTS_H
#define HL_STORE_SLOTS_H

#include "base/memory.h"
#include "store/chunks.h"

struct hl_slots {
	struct hl_chunk_table table;
	struct hl_array spare; /* pointers */
	uint32_t spare_count;
};

#define HL_SLOTS(chunk_type, entry) ((struct hl_slots){ .table = HL_TABLE(chunk_type, entry) })

/* Writes `entry`, whose time is 0, and then gives it this time. NULL if there is no room. */
void *hl_slots_add(struct hl_slots *slots, const void *entry, uint64_t time_ns);
void hl_slots_release(struct hl_slots *slots, void *slot);

#endif
