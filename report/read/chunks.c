#include "report/read/chunks.h"

#include "report/util/cursor.h"

#include <string.h>
#include <sys/stat.h>

static int read_failed(const struct hl_chunk_file *file)
{
	if (errno)
		return hl_fail_errno(file->error, "read", file->path);
	return HL_FAIL(file->error, -EINVAL, "%s is cut short", file->path);
}

static int read_header(struct hl_chunk_file *file)
{
	static const char unwritten[HL_PROFILE_MAGIC_SIZE];
	struct hl_profile_header *header = &file->header;
	struct hl_cursor cursor = { .fd = file->fd, .end = sizeof *header };
	struct stat status;

	/* Another version's header may be shorter, so look at its start before calling it cut. */
	memset(header, 0, sizeof *header);
	bool whole = hl_cursor_read(&cursor, header, sizeof *header);
	if ((whole || !errno) && memcmp(header->magic, unwritten, sizeof unwritten) == 0)
		return HL_FAIL(file->error, -ENODATA, "%s is cut short: it has no header", file->path);
	if (!whole && cursor.at < offsetof(struct hl_profile_header, header_size))
		return read_failed(file);
	if (memcmp(header->magic, HL_PROFILE_MAGIC, HL_PROFILE_MAGIC_SIZE) != 0)
		return HL_FAIL(file->error, -EINVAL, "%s is not a heapline profile", file->path);
	if (header->version != HL_PROFILE_VERSION)
		return HL_FAIL(file->error, -EINVAL,
		               "%s is a profile of version %u, and this heapline-report reads version %d",
		               file->path, header->version, HL_PROFILE_VERSION);
	if (!whole || fstat(file->fd, &status) != 0 || header->used_size > (uint64_t)status.st_size)
		return read_failed(file);
	if (header->header_size < sizeof *header || header->header_size > header->used_size)
		return hl_chunks_damaged(file, "its header has an impossible size");
	return 0;
}

int hl_chunks_refresh(struct hl_chunk_file *file)
{
	int result = read_header(file);

	if (result < 0)
		return result;
	if (!file->listed_size)
		file->listed_size = file->header.header_size;
	while (file->listed_size < file->header.used_size) {
		struct hl_cursor cursor = { file->fd, file->listed_size, file->header.used_size };
		struct hl_chunk chunk;
		if (!hl_cursor_read(&cursor, &chunk, sizeof chunk))
			return read_failed(file);
		if (chunk.size < sizeof chunk || chunk.size % HL_CHUNK_ALIGN ||
		    chunk.size > cursor.end - file->listed_size)
			return hl_chunks_damaged(file, "a chunk has an impossible size");
		if (file->chunks.count == HL_CHUNK_LIMIT)
			return HL_FAIL(file->error, -EFBIG, "%s has more than %d chunks, which is the limit",
			               file->path, HL_CHUNK_LIMIT);
		HL_PUSH(file->chunks, { file->listed_size, chunk.size, chunk.type });
		file->listed_size += chunk.size;
	}
	return 0;
}

static int read_chunk(const struct hl_chunk_file *file, const struct hl_chunk_place *place, size_t entry_size,
                      struct hl_table *table)
{
	struct hl_cursor cursor = { file->fd, place->offset, place->offset + place->size };
	struct hl_chunk chunk;

	if (!hl_cursor_read(&cursor, &chunk, sizeof chunk))
		return read_failed(file);
	if (!chunk.count)
		return 0;
	if (chunk.entry_size < entry_size ||
	    (uint64_t)chunk.count * chunk.entry_size > cursor.end - cursor.at)
		return hl_chunks_damaged(file, "a chunk's entries do not fit in it");
	if (table->count + chunk.count > HL_TABLE_SIZE_LIMIT / entry_size)
		return HL_FAIL(file->error, -EFBIG, "%s has a table of more than 2 GiB, which is the limit",
		               file->path);
	table->entries = hl_reserve(table->entries, &table->capacity, table->count + chunk.count, entry_size);
	if (!hl_cursor_read_entries(&cursor, (char *)table->entries + table->count * entry_size, chunk.count,
	                            entry_size, chunk.entry_size))
		return read_failed(file);
	HL_PUSH(table->spans, { chunk.first_id, chunk.count, table->count });
	table->count += chunk.count;
	return 0;
}

static int by_first_id(const void *left, const void *right)
{
	const struct hl_span *a = left, *b = right;

	return HL_COMPARE(a->first_id, b->first_id);
}

int hl_chunks_read(struct hl_chunk_file *file, enum hl_chunk_type type, size_t entry_size,
                   struct hl_table *table)
{
	int result = hl_chunks_refresh(file);

	table->count = table->spans.count = 0;
	for (size_t i = 0; result == 0 && i < file->chunks.count; i++)
		if (file->chunks.items[i].type == type)
			result = read_chunk(file, &file->chunks.items[i], entry_size, table);
	HL_SORT(table->spans, by_first_id);
	return result;
}

static int against_span(const void *key, const void *item)
{
	uint32_t id = *(const uint32_t *)key;
	const struct hl_span *span = item;

	return id < span->first_id ? -1 : id - span->first_id >= span->count;
}

const struct hl_span *hl_table_span(const struct hl_table *table, uint32_t id)
{
	if (!table->spans.count)
		return NULL;
	return bsearch(&id, table->spans.items, table->spans.count, sizeof *table->spans.items, against_span);
}

bool hl_table_is_dense(const struct hl_table *table)
{
	for (size_t i = 0; i < table->spans.count; i++)
		if (table->spans.items[i].first_id != table->spans.items[i].index + 1)
			return false;
	return true;
}

void hl_table_free(struct hl_table *table)
{
	free(table->entries);
	free(table->spans.items);
	*table = (struct hl_table){ 0 };
}
