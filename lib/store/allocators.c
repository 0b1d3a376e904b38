#include "store/allocators.h"

#include "base/mode.h"
#include "store/chunks.h"

#include <string.h>

static struct hl_allocator_entry entries[HL_MOST_ALLOCATOR_ENTRIES] HL_LARGE_BSS;
static uint32_t count;
static struct hl_chunk_table table;

void hl_allocators_reset(void)
{
	uint32_t id;

	table = HL_TABLE(HL_CHUNK_ALLOCATORS, struct hl_allocator_entry);
	if (count)
		hl_table_add(&table, entries, count, &id);
}

bool hl_allocators_add(const struct hl_allocator_entry *entry)
{
	uint32_t id;

	for (uint32_t i = 0; i < count; i++)
		if (memcmp(&entries[i], entry, sizeof *entry) == 0)
			return false;
	if (count == HL_MOST_ALLOCATOR_ENTRIES)
		return false;
	entries[count] = *entry;
	HL_PUBLISH(count, count + 1);
	if (HL_ACQUIRE(hl_current.mode) == HL_MODE_PROFILE && hl_lock_or_note_loss(&hl_storage_lock)) {
		hl_table_add(&table, entry, 1, &id);
		hl_unlock(&hl_storage_lock);
	}
	return true;
}
