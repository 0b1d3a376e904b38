/* groups.c: the kinds of mappings and the names of pools, and which cell has which. */
#include "report/formats/hlprof/reader.h"

static int add_groups(const struct hl_chunk_file *file, struct hl_recording *recording)
{
	const struct hl_entry_table *pools = &file->tables[HL_CHUNK_POOL_NAMES];
	const struct hl_pool_entry *pool = pools->entries;

	if (hl_chunks_check_dense(file, HL_CHUNK_POOL_NAMES) < 0)
		return -EINVAL;
	for (uint32_t kind = 1; kind <= HL_MAPPING_GROUPS; kind++)
		HL_PUSH(recording->groups, { .group.mapping = kind });
	for (size_t i = 0; i < pools->count; i++, pool++) {
		const char *name = hl_chunks_string(file, pool->name, HL_POOL_NAME_SIZE);
		if (!name || pool->peak_bytes > INT64_MAX)
			return hl_chunks_damaged(file, "a pool has an impossible name or peak");
		HL_PUSH(recording->groups, { { .pool = *name ? hl_intern(&recording->strings, name) : NULL },
		                             (int64_t)pool->peak_bytes });
	}
	return 0;
}

int hl_groups_decode(struct hl_profile_reader *reader, struct hl_recording *recording)
{
	const struct hl_entry_table *groupings = &reader->file.tables[HL_CHUNK_GROUPINGS];
	const struct hl_grouping *grouping = groupings->entries;
	int result = add_groups(&reader->file, recording);

	for (size_t i = 0, index; result == 0 && i < groupings->count; i++, grouping++) {
		bool is_pool = grouping->space == HL_SPACE_POOLS;
		/* A later writer may have other groups. A cell may be newer than those that were read. */
		if (!is_pool && (grouping->space != HL_SPACE_MAPPINGS || grouping->group > HL_MAPPING_GROUPS))
			continue;
		struct hl_cells *cells = &reader->cells[grouping->space];
		if (!hl_table_find(cells->table, grouping->cell, &index))
			continue;
		uint64_t id = (uint64_t)grouping->group + (is_pool ? HL_MAPPING_GROUPS : 0);
		if (!grouping->group || id > recording->groups.count)
			return hl_chunks_damaged(&reader->file, "a cell is in a group that does not exist");
		if (!cells->scopes)
			cells->scopes = hl_alloc(cells->table->count, sizeof *cells->scopes);
		cells->scopes[index] = (uint32_t)id;
	}
	return result;
}
