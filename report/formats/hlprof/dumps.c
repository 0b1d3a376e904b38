/* dumps.c: decodes the dumps. A profile has them in a numbered table or in slots, but never in both. */
#include "report/formats/hlprof/reader.h"

#include <string.h>

enum { TEXT_SIZE_LIMIT = 4096 };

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

int hl_dumps_decode(const struct hl_chunk_file *file, struct hl_dumps *dumps)
{
	const struct hl_entry_table *numbered = &file->tables[HL_CHUNK_DUMPS],
				    *slots = &file->tables[HL_CHUNK_DUMP_SLOTS];
	const struct hl_numbered_dump *dump = numbered->entries;
	const struct hl_dump_slot *slot = slots->entries;
	int result = hl_chunks_check_dense(file, HL_CHUNK_DUMPS);

	for (uint32_t id = 1; result == 0 && id <= numbered->count; id++, dump++) {
		const char *reason = hl_chunks_string(file, dump->reason, TEXT_SIZE_LIMIT);
		const char *label = hl_chunks_string(file, dump->label, TEXT_SIZE_LIMIT);
		result = add(file, (struct hl_dump){ dump->entry, id, reason, label }, dumps);
	}
	for (size_t i = 0; result == 0 && i < slots->count; i++, slot++) {
		const char *reason = if_ended(slot->reason, sizeof slot->reason);
		const char *label = if_ended(slot->label, sizeof slot->label);
		if (slot->entry.time_ns)
			result = add(file, (struct hl_dump){ slot->entry, slot->number, reason, label },
			             dumps);
	}
	HL_SORT(*dumps, by_number);
	return result;
}
