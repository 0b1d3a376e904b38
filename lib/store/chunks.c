#include "store/chunks.h"

#include "base/quota.h"

#include <errno.h>
#include <string.h>

enum { MIN_TABLE_CHUNK = 1 << 10, MAX_TABLE_CHUNK = 256 << 10 };

static struct hl_profile_header header_in_memory HL_CACHE_LINE;
struct hl_profile_header *hl_header = &header_in_memory;
struct hl_trusted hl_trusted HL_CACHE_LINE;

static struct hl_storage_extent room; /* the end of the last extent; all others are full */
static uint64_t used_size;
static struct hl_chunk_table strings;

void hl_chunks_reset(void)
{
	header_in_memory = (struct hl_profile_header){ .vmhwm_bytes = -1, .vmrss_bytes = -1 };
	hl_header = &header_in_memory;
	hl_trusted = (struct hl_trusted){ .vmhwm_bytes = -1, .vmrss_bytes = -1 };
	hl_damage_reset();
}

void hl_chunks_begin(struct hl_storage_extent first)
{
	hl_header = memcpy(first.bytes, hl_header, sizeof *hl_header);
	hl_header->header_size = sizeof *hl_header;
	hl_header->used_size = used_size = sizeof *hl_header;
	room = (struct hl_storage_extent){ first.bytes + sizeof *hl_header, first.size - sizeof *hl_header };
	strings = HL_TABLE(HL_CHUNK_STRINGS, char);
}

void hl_note_usage(const struct hl_usage *usage)
{
	HL_NOTE(vmhwm_bytes, HL_MAX(hl_trusted.vmhwm_bytes, usage->hwm_bytes));
	HL_NOTE(vmrss_bytes, usage->rss_bytes);
}

void hl_note_loss(enum hl_loss loss)
{
	if (HL_LOAD(hl_trusted.losses) & loss)
		return;
	__atomic_fetch_or(&hl_header->losses, loss, __ATOMIC_RELAXED);
	__atomic_fetch_or(&hl_trusted.losses, loss, __ATOMIC_RELAXED);
}

bool hl_lock_or_note_loss(struct hl_lock *lock)
{
	if (hl_lock(lock))
		return true;
	hl_note_loss(HL_LOSS_BUSY);
	return false;
}

void hl_note_flag(enum hl_profile_flag flag)
{
	if (!(HL_LOAD(hl_header->flags) & flag))
		__atomic_fetch_or(&hl_header->flags, flag, __ATOMIC_RELAXED);
}

/* Charges the chunk to the quota. Histograms are exempt because they follow the number of live threads, and
 * the timeline and the children because they have bounds of their own. */
static void spend(const struct hl_chunk *chunk)
{
	if (chunk->type == HL_CHUNK_MOMENTS || chunk->type == HL_CHUNK_FRAGMENTS ||
	    chunk->type == HL_CHUNK_DUMP_SLOTS)
		hl_quota_spend_on_history(chunk->size);
	else if (chunk->type != HL_CHUNK_SIZES && chunk->type != HL_CHUNK_REALLOCS &&
	         chunk->type != HL_CHUNK_TIMELINE && chunk->type != HL_CHUNK_CHILDREN)
		hl_quota_spend((int64_t)chunk->size);
}

static struct hl_chunk *publish(struct hl_chunk model)
{
	struct hl_chunk *chunk = (struct hl_chunk *)room.bytes;

	spend(&model);
	*chunk = model;
	room = (struct hl_storage_extent){ room.bytes + model.size, room.size - model.size };
	used_size += model.size;
	HL_PUBLISH(hl_header->used_size, used_size);
	return chunk;
}

static bool make_room(size_t size)
{
	struct hl_storage_extent added;
	int result = hl_storage_grow(size, &added);

	if (result < 0) {
		if (result != -ENOMEM)
			HL_NOTE(loss_errno, (uint32_t)-result);
		hl_note_loss(result == -ENOMEM ? HL_LOSS_MEMORY : HL_LOSS_FILE);
		return false;
	}
	if (room.size)
		publish((struct hl_chunk){ .type = HL_CHUNK_PADDING, .entry_size = 1, .size = room.size });
	room = added;
	return true;
}

static size_t chunk_size(const struct hl_chunk *model, uint32_t entries)
{
	return sizeof *model + HL_ROUND_UP((size_t)entries * model->entry_size, HL_CHUNK_ALIGN);
}

struct hl_chunk *hl_chunk_add(struct hl_chunk model, uint32_t least, uint32_t wanted, uint32_t *capacity)
{
	size_t least_size = chunk_size(&model, least),
	       wanted_size = chunk_size(&model, HL_MAX(least, wanted));

	hl_header_check();
	if (least_size > room.size && !make_room(least_size))
		return NULL;
	model.size = HL_MIN(wanted_size, room.size);
	*capacity = (uint32_t)((model.size - sizeof model) / model.entry_size);
	return publish(model);
}

bool hl_chunks_visit(enum hl_chunk_type type, hl_chunk_visitor *visit, void *context)
{
	const struct hl_storage_extent *extent;

	for (unsigned i = 0; (extent = hl_storage_extent(i)); i++) {
		const char *at = extent->bytes + (i ? 0 : sizeof *hl_header),
			   *end = hl_storage_extent(i + 1) ? extent->bytes + extent->size : room.bytes;
		for (struct hl_chunk chunk; at < end; at += chunk.size) {
			chunk = *(const struct hl_chunk *)at;
			HL_KEEP_ORDER(); /* the compiler must not read the file again after the checks */
			if (chunk.size > (size_t)(end - at) || chunk.size % HL_CHUNK_ALIGN ||
			    sizeof chunk + (uint64_t)chunk.count * chunk.entry_size > chunk.size)
				return false;
			if (chunk.type == type)
				visit(&chunk, at + sizeof chunk, context);
		}
	}
	return true;
}

void *hl_chunk_add_full(enum hl_chunk_type type, uint32_t entry_size, uint32_t first_id, uint32_t count)
{
	struct hl_chunk model = {
		.type = type, .entry_size = entry_size, .first_id = first_id, .count = count
	};
	struct hl_chunk *chunk = hl_chunk_add(model, count, count, &count);

	return chunk ? hl_chunk_entries(chunk) : NULL;
}

void *hl_table_add(struct hl_chunk_table *table, const void *entries, uint32_t count, uint32_t *id)
{
	*id = 0;
	if (count > table->room) {
		if (table->count > INT32_MAX) {
			HL_NOTE(loss_errno, EFBIG);
			hl_note_loss(HL_LOSS_FILE);
			return NULL;
		}
		size_t size = HL_MIN(MIN_TABLE_CHUNK + (size_t)table->count * table->entry_size / 2,
		                     MAX_TABLE_CHUNK);
		struct hl_chunk model = { .type = table->type,
			                  .entry_size = table->entry_size,
			                  .first_id = table->count + 1 };
		struct hl_chunk *chunk =
			hl_chunk_add(model, count, (uint32_t)(size / table->entry_size), &table->room);
		if (!chunk)
			return NULL;
		table->chunk = chunk;
		table->used = 0;
	}
	struct hl_chunk *chunk = table->chunk;
	void *slot = (char *)hl_chunk_entries(chunk) + (size_t)table->used * table->entry_size;

	memcpy(slot, entries, (size_t)count * table->entry_size);
	table->used += count;
	HL_PUBLISH(chunk->count, table->used);
	*id = table->count + 1;
	table->count += count;
	table->room -= count;
	return slot;
}

uint32_t hl_strings_add(const char *string)
{
	uint32_t id;

	hl_table_add(&strings, string, (uint32_t)strlen(string) + 1, &id);
	return id;
}
