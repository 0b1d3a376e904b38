#include "report/read/dumps.h"

enum { TEXT_SIZE_LIMIT = 4096 };

int hl_dumps_take(const struct hl_chunk_file *file, const struct hl_table *table,
                  const struct hl_table *strings, struct hl_dumps *dumps)
{
	const struct hl_dump_entry *entry = table->entries;

	if (!hl_table_is_dense(table))
		return hl_chunks_damaged(file, "part of a table is missing");
	for (size_t i = 0; i < table->count; i++, entry++) {
		const char *reason = hl_table_string(strings, entry->reason, TEXT_SIZE_LIMIT);
		const char *label = hl_table_string(strings, entry->label, TEXT_SIZE_LIMIT);
		if (!reason || !label ||
		    (entry->time_ns | entry->heap_bytes | entry->peak_bytes | entry->allocs | entry->frees) >
		            INT64_MAX)
			return hl_chunks_damaged(file, "a dump has an impossible figure or no name");
		HL_PUSH(*dumps, { *entry, hl_intern(&dumps->strings, reason),
		                  hl_intern(&dumps->strings, *label ? label : NULL) });
	}
	return 0;
}
