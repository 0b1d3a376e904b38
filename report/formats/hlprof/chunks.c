#include "report/formats/hlprof/chunks.h"

#include "common/format/allocator_entry.h"
#include "common/format/child_entry.h"
#include "common/format/moment.h"
#include "common/format/python.h"
#include "common/format/stack_usage.h"
#include "report/util/cursor.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

/* The types that are not listed hold the cells or the remotes of some space. */
static const size_t entry_sizes[HL_CHUNK_TYPES] = {
	[HL_CHUNK_STRINGS] = 1,
	[HL_CHUNK_MODULES] = sizeof(struct hl_module_entry),
	[HL_CHUNK_FRAMES] = sizeof(struct hl_frame_entry),
	[HL_CHUNK_NODES] = sizeof(struct hl_node_entry),
	[HL_CHUNK_THREADS] = sizeof(struct hl_thread_entry),
	[HL_CHUNK_SIZES] = sizeof(uint64_t),
	[HL_CHUNK_TIMELINE] = sizeof(struct hl_point),
	[HL_CHUNK_TAGS] = sizeof(struct hl_tag_entry),
	[HL_CHUNK_FUNCTIONS] = sizeof(struct hl_function_entry),
	[HL_CHUNK_TAGGINGS] = sizeof(struct hl_tagging),
	[HL_CHUNK_MOMENTS] = sizeof(struct hl_moment_entry),
	[HL_CHUNK_FRAGMENTS] = sizeof(struct hl_fragment),
	[HL_CHUNK_RESIDENCY] = sizeof(struct hl_residency),
	[HL_CHUNK_REALLOCS] = sizeof(uint64_t),
	[HL_CHUNK_DUMPS] = sizeof(struct hl_numbered_dump),
	[HL_CHUNK_STACK_USAGE] = sizeof(struct hl_stack_usage_entry),
	[HL_CHUNK_STACK_USAGE_FRAMES] = sizeof(struct hl_stack_usage_frame),
	[HL_CHUNK_DUMP_SLOTS] = sizeof(struct hl_dump_slot),
	[HL_CHUNK_CHILDREN] = sizeof(struct hl_child_entry),
	[HL_CHUNK_ALLOCATORS] = sizeof(struct hl_allocator_entry),
	[HL_CHUNK_POOL_NAMES] = sizeof(struct hl_pool_entry),
	[HL_CHUNK_GROUPINGS] = sizeof(struct hl_grouping),
};

int hl_chunks_open(struct hl_chunk_file *file, const char *path, const struct hl_bytes *image,
                   struct hl_error *error)
{
	*file = (struct hl_chunk_file){ .fd = -1, .image = image, .path = path, .error = error };
	if (!image)
		file->fd = hl_pool_open(path, &file->member);
	return image || file->fd >= 0 ? 0 : hl_fail_errno(error, "open", path);
}

void hl_chunks_close(struct hl_chunk_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	free(file->chunks.items);
	free(file->member.parts.items);
	for (int type = 0; type < HL_CHUNK_TYPES; type++) {
		free(file->tables[type].entries);
		free(file->tables[type].ranges.items);
	}
}

/* Returns how many bytes it got. If those are too few, errno is 0 or says why. */
static size_t read_at(const struct hl_chunk_file *file, uint64_t offset, void *buffer, size_t size)
{
	/* No chunk lies in two parts of a pool. */
	if (file->member.is_member) {
		uint64_t in_a_row = hl_pool_locate(&file->member, &offset);
		size = MIN(size, in_a_row);
		errno = 0;
	}
	if (!file->image) {
		struct hl_cursor cursor = { file->fd, offset, offset + size };
		hl_cursor_read(&cursor, buffer, size);
		return cursor.at - offset;
	}
	errno = 0;
	if (offset >= file->image->count)
		return 0;
	size = MIN(size, file->image->count - offset);
	memcpy(buffer, file->image->items + offset, size);
	return size;
}

static bool has_size(struct hl_chunk_file *file, uint64_t size)
{
	struct stat status;

	if (file->image)
		return size <= file->image->count;
	if (file->member.is_member)
		return size <= hl_pool_refresh(file->fd, &file->member);
	return fstat(file->fd, &status) == 0 && size <= (uint64_t)status.st_size;
}

static int read_failed(const struct hl_chunk_file *file)
{
	if (errno)
		return hl_fail_errno(file->error, "read", file->path);
	return HL_FAIL(file->error, -EINVAL, "%s is cut short", file->path);
}

int hl_chunks_copy(const struct hl_chunk_file *file, uint64_t offset, void *buffer, size_t size)
{
	return read_at(file, offset, buffer, size) == size ? 0 : read_failed(file);
}

static int read_header(struct hl_chunk_file *file)
{
	static const char unwritten[HL_PROFILE_MAGIC_SIZE];
	struct hl_profile_header *header = &file->header;

	/* Another version's header may be shorter, so look at its start before calling it cut. */
	memset(header, 0, sizeof *header);
	if (file->member.is_member && !file->member.parts.count)
		hl_pool_refresh(file->fd, &file->member);
	size_t size = read_at(file, 0, header, sizeof *header);
	bool whole = size >= MIN(MAX(header->header_size, HL_SHORTEST_HEADER), sizeof *header);
	if ((whole || !errno) && memcmp(header->magic, unwritten, sizeof unwritten) == 0)
		return HL_FAIL(file->error, -ENODATA, "%s is cut short: it has no header", file->path);
	if (size < offsetof(struct hl_profile_header, header_size))
		return read_failed(file);
	if (memcmp(header->magic, HL_PROFILE_MAGIC, HL_PROFILE_MAGIC_SIZE) != 0)
		return HL_FAIL(file->error, -EINVAL, "%s is not a heapline profile", file->path);
	if (header->version != HL_PROFILE_VERSION)
		return HL_FAIL(file->error, -EINVAL,
		               "%s is a profile of version %u, and this heapline-report reads version %d",
		               file->path, header->version, HL_PROFILE_VERSION);
	if (!whole || !has_size(file, header->used_size))
		return read_failed(file);
	if (header->header_size < HL_SHORTEST_HEADER || header->header_size > header->used_size)
		return hl_chunks_damaged(file, "its header has an impossible size");
	if (header->header_size < size)
		memset((char *)header + header->header_size, 0, size - header->header_size);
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
		struct hl_chunk chunk = { 0 };
		result = hl_chunks_copy(file, file->listed_size, &chunk, sizeof chunk);
		if (result < 0)
			return result;
		if (chunk.size < sizeof chunk || chunk.size % HL_CHUNK_ALIGN ||
		    chunk.size > file->header.used_size - file->listed_size)
			return hl_chunks_damaged(file, "a chunk has an impossible size");
		if (file->chunks.count == HL_CHUNK_LIMIT)
			return HL_FAIL(file->error, -EFBIG, "%s has more than %d chunks, which is the limit",
			               file->path, HL_CHUNK_LIMIT);
		HL_PUSH(file->chunks, { file->listed_size, chunk.size, chunk.type });
		file->listed_size += chunk.size;
	}
	return 0;
}

int hl_chunks_read_header(const struct hl_chunk_file *file, const struct hl_chunk_location *location,
                          struct hl_chunk *chunk)
{
	*chunk = (struct hl_chunk){ 0 };
	int result = hl_chunks_copy(file, location->offset, chunk, sizeof *chunk);

	if (result < 0)
		return result;
	uint64_t size = (uint64_t)chunk->count * chunk->entry_size;
	if (size > location->size - sizeof *chunk)
		return hl_chunks_damaged(file, "a chunk's entries do not fit in it");
	uint64_t offset = location->offset;
	if (file->member.is_member && hl_pool_locate(&file->member, &offset) < location->size)
		return hl_chunks_damaged(file, "a chunk lies in two parts of the pool");
	if (!file->image && hl_range_has_hole(file->fd, offset + sizeof *chunk, size))
		return hl_chunks_damaged(file, "a chunk's entries were never written");
	return 0;
}

/* Entries that are longer in the file are cut to `size` bytes, and shorter ones are filled up with zeros. */
static int read_entries(const struct hl_chunk_file *file, uint64_t offset, const struct hl_chunk *chunk,
                        char *entries, size_t size)
{
	char batch[1 << 14];
	size_t stride = chunk->entry_size, kept = MIN(size, stride),
	       per_batch = 1 + (sizeof batch - kept) / stride;
	int result = 0;

	if (stride == size)
		return hl_chunks_copy(file, offset, entries, chunk->count * size);
	memset(entries, 0, chunk->count * size);
	for (size_t done = 0; result == 0 && done < chunk->count; done += per_batch) {
		size_t count = MIN(per_batch, chunk->count - done);
		result = hl_chunks_copy(file, offset + done * stride, batch, (count - 1) * stride + kept);
		for (size_t i = 0; result == 0 && i < count; i++)
			memcpy(entries + (done + i) * size, batch + i * stride, kept);
	}
	return result;
}

static size_t shortest_entry(enum hl_chunk_type type)
{
	if (type == HL_CHUNK_RESIDENCY)
		return HL_SHORTEST_RESIDENCY;
	return entry_sizes[type] ? entry_sizes[type] : HL_SHORTEST_CELL;
}

static int read_chunk(const struct hl_chunk_file *file, const struct hl_chunk_location *location,
                      size_t entry_size, struct hl_entry_table *table)
{
	struct hl_chunk chunk;
	int result = hl_chunks_read_header(file, location, &chunk);

	if (result < 0 || !chunk.count)
		return result;
	if (chunk.entry_size < shortest_entry(location->type))
		return hl_chunks_damaged(file, "a chunk's entries are too short");
	if (table->count + chunk.count > HL_TABLE_SIZE_LIMIT / entry_size)
		return HL_FAIL(file->error, -EFBIG, "%s has a table of more than 2 GiB, which is the limit",
		               file->path);
	table->entries = hl_reserve(table->entries, &table->capacity, table->count + chunk.count, entry_size);
	result = read_entries(file, location->offset + sizeof chunk, &chunk,
	                      (char *)table->entries + table->count * entry_size, entry_size);
	if (result < 0)
		return result;
	HL_PUSH(table->ranges, { chunk.first_id, chunk.count, table->count, chunk.thread });
	table->count += chunk.count;
	table->stored_size = chunk.entry_size;
	return 0;
}

static int by_first_id(const void *left, const void *right)
{
	const struct hl_id_range *a = left, *b = right;

	return HL_COMPARE(a->first_id, b->first_id);
}

void hl_table_sort(struct hl_entry_table *table)
{
	HL_SORT(table->ranges, by_first_id);
}

int hl_chunks_read(struct hl_chunk_file *file, enum hl_chunk_type type)
{
	struct hl_entry_table *table = &file->tables[type];
	size_t entry_size = entry_sizes[type] ? entry_sizes[type] : sizeof(struct hl_cell);
	int result = hl_chunks_refresh(file);

	table->count = table->ranges.count = 0;
	for (size_t i = 0; result == 0 && i < file->chunks.count; i++)
		if (file->chunks.items[i].type == type)
			result = read_chunk(file, &file->chunks.items[i], entry_size, table);
	hl_table_sort(table);
	return result;
}

static int against_range(const void *key, const void *item)
{
	uint32_t id = *(const uint32_t *)key;
	const struct hl_id_range *range = item;

	return id < range->first_id ? -1 : id - range->first_id >= range->count;
}

static const struct hl_id_range *range_of(const struct hl_entry_table *table, uint32_t id)
{
	if (!table->ranges.count)
		return NULL;
	return bsearch(&id, table->ranges.items, table->ranges.count, sizeof *table->ranges.items,
	               against_range);
}

bool hl_table_find(const struct hl_entry_table *table, uint32_t id, size_t *index)
{
	const struct hl_id_range *range = range_of(table, id);

	*index = range ? range->index + (id - range->first_id) : 0;
	return range;
}

const char *hl_chunks_string(const struct hl_chunk_file *file, uint32_t id, size_t limit)
{
	const struct hl_entry_table *strings = &file->tables[HL_CHUNK_STRINGS];
	const struct hl_id_range *range = id ? range_of(strings, id) : NULL;

	if (!range)
		return id ? NULL : "";
	size_t offset = id - range->first_id;
	const char *string = (const char *)strings->entries + range->index + offset;
	return memchr(string, '\0', MIN(range->count - offset, limit)) ? string : NULL;
}

bool hl_table_is_dense(const struct hl_entry_table *table)
{
	for (size_t i = 0; i < table->ranges.count; i++)
		if (table->ranges.items[i].first_id != table->ranges.items[i].index + 1)
			return false;
	return true;
}
