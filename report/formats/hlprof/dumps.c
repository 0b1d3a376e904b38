#include "report/formats/hlprof/dumps.h"

#include <string.h>

enum { TEXT_SIZE_LIMIT = 4096 };

int hl_dumps_read(struct hl_chunk_file *file, struct hl_dump_tables *tables)
{
	int result = hl_chunks_read(file, HL_CHUNK_DUMPS, sizeof(struct hl_numbered_dump), &tables->numbered);

	return result < 0 ? result
	                  : hl_chunks_read(file, HL_CHUNK_DUMP_SLOTS, sizeof(struct hl_dump_slot),
	                                   &tables->slots);
}

void hl_dump_tables_free(struct hl_dump_tables *tables)
{
	hl_table_free(&tables->numbered);
	hl_table_free(&tables->slots);
}

static int add(const struct hl_chunk_file *file, struct hl_dump dump, struct hl_dumps *dumps)
{
	const struct hl_dump_entry *entry = &dump.entry;

	if (!dump.reason || !dump.label ||
	    (entry->time_ns | entry->heap_bytes | entry->peak_bytes | entry->allocs | entry->frees) >
	            INT64_MAX)
		return hl_chunks_damaged(file, "a dump has an impossible figure or no name");
	dump.reason = hl_intern(&dumps->strings, dump.reason);
	dump.label = hl_intern(&dumps->strings, *dump.label ? dump.label : NULL);
	HL_PUSH(*dumps, dump);
	return 0;
}

static const char *if_ended(const char *text, size_t size)
{
	return memchr(text, '\0', size) ? text : NULL;
}

static int by_number(const void *left, const void *right)
{
	return HL_COMPARE(((const struct hl_dump *)left)->number, ((const struct hl_dump *)right)->number);
}

int hl_dumps_take(const struct hl_chunk_file *file, const struct hl_dump_tables *tables,
                  const struct hl_table *strings, struct hl_dumps *dumps)
{
	const struct hl_numbered_dump *old = tables->numbered.entries;
	const struct hl_dump_slot *slot = tables->slots.entries;
	int result = 0;

	if (!hl_table_is_dense(&tables->numbered))
		return hl_chunks_damaged(file, "part of a table is missing");
	for (uint32_t id = 1; result == 0 && id <= tables->numbered.count; id++, old++)
		result = add(file,
		             (struct hl_dump){ old->entry, id,
		                               hl_table_string(strings, old->reason, TEXT_SIZE_LIMIT),
		                               hl_table_string(strings, old->label, TEXT_SIZE_LIMIT) },
		             dumps);
	for (size_t i = 0; result == 0 && i < tables->slots.count; i++, slot++)
		if (slot->entry.time_ns)
			result = add(file,
			             (struct hl_dump){ slot->entry, slot->number,
			                               if_ended(slot->reason, sizeof slot->reason),
			                               if_ended(slot->label, sizeof slot->label) },
			             dumps);
	HL_SORT(*dumps, by_number);
	return result;
}
