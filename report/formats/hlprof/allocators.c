/* allocators.c: the built-in allocators that the library found. */
#include "report/formats/hlprof/reader.h"

void hl_allocators_decode(const struct hl_chunk_file *file, struct hl_profile_data *data)
{
	const struct hl_entry_table *table = &file->tables[HL_CHUNK_ALLOCATORS];
	const struct hl_allocator_entry *entries = table->entries;

	for (size_t i = 0; i < table->count; i++) {
		struct hl_allocator_entry entry = entries[i];
		entry.family[sizeof entry.family - 1] = entry.binary[sizeof entry.binary - 1] = '\0';
		if (entry.outcome < HL_ALLOCATOR_OUTCOMES)
			hl_profile_data_add_allocator(data, &entry);
	}
}
