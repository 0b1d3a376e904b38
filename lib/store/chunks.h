/* chunks.h: lays the profile's chunks and tables out in its storage. When there is no room, a call returns 0
 * or NULL, and the header says why. Threads: hold hl_storage_lock. */
#ifndef HL_STORE_CHUNKS_H
#define HL_STORE_CHUNKS_H

#include "base/usage.h"
#include "common/profile.h"
#include "store/storage.h"

/* Never NULL: with no profile it is a header in memory. Any thread may use it. */
extern HL_HIDDEN struct hl_profile_header *hl_header;

/* Starts over with a header in memory. */
void hl_chunks_reset(void);
/* Moves the header to the start of new storage. */
void hl_chunks_begin(struct hl_extent first);

/* Any thread may call these three, without the lock. */
void hl_note_usage(const struct hl_usage *usage);
void hl_note_loss(enum hl_loss loss);
void hl_note_flag(enum hl_profile_flag flag);

/* Adds a chunk like `model`, with room for `least` entries and, where they fit, for `wanted`. */
struct hl_chunk *hl_chunk_add(struct hl_chunk model, uint32_t least, uint32_t wanted);

static inline void *hl_chunk_entries(struct hl_chunk *chunk)
{
	return chunk + 1;
}

static inline uint32_t hl_chunk_capacity(const struct hl_chunk *chunk)
{
	return (uint32_t)((chunk->size - sizeof *chunk) / chunk->entry_size);
}

/* The chunks in the order of the file: the first for NULL, and NULL after the last. */
struct hl_chunk *hl_chunk_after(const struct hl_chunk *chunk);

/* A chunk of that many counters, all in use. */
uint64_t *hl_counters_add(enum hl_chunk_type type, uint32_t first_id, uint32_t count);

/* A table whose ids have no gaps. */
struct hl_table {
	uint32_t type, entry_size;
	uint32_t count, room;
	struct hl_chunk *chunk;
};

#define HL_TABLE(chunk_type, entry) ((struct hl_table){ .type = (chunk_type), .entry_size = sizeof(entry) })

/* Adds `count` entries in one chunk. Returns the first one, and sets *id to its id. */
void *hl_table_add(struct hl_table *table, const void *entries, uint32_t count, uint32_t *id);

/* Both return an id. */
uint32_t hl_strings_add(const char *string);
uint32_t hl_strings_add_many(const char *strings, size_t size);

#endif
