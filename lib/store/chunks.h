/* chunks.h: lays the profile's chunks and tables out in its storage. When there is no room, a call returns 0
 * or NULL, and the header says why. What is read back may be anything: see damage.h.
 * Threads: hold hl_storage_lock. */
#ifndef HL_STORE_CHUNKS_H
#define HL_STORE_CHUNKS_H

#include "base/memory.h"
#include "base/proc/usage.h"
#include "common/format/profile.h"
#include "store/damage.h"
#include "store/storage.h"

/* Never NULL: with no profile it is a header in memory. Any thread may use it. */
extern HL_HIDDEN struct hl_profile_header *hl_header;

/* A copy of the header's fields that the library itself depends on, safe from damage to the file. */
extern HL_HIDDEN struct hl_trusted {
	uint64_t start_unix_ns, peak_time_ns;
	uint64_t inherited_bytes, inherited_blocks;
	int64_t vmhwm_bytes, vmrss_bytes;
	uint32_t losses, loss_errno;
} hl_trusted;

/* Sets a field in both hl_trusted and hl_header. */
#define HL_NOTE(field, value) \
	do { \
		__typeof__(hl_trusted.field) noted = (value); \
		HL_STORE(hl_trusted.field, noted); \
		HL_STORE(hl_header->field, noted); \
	} while (0)

/* False if the file was truncated or overwritten. It is then left alone for good. Any thread may call
 * this. */
static inline bool hl_header_check(void)
{
	if (HL_LIKELY(HL_LOAD(hl_header->start_unix_ns) == hl_trusted.start_unix_ns))
		return true;
	hl_damage_give_up();
	return false;
}

/* Starts over with a header in memory. */
void hl_chunks_reset(void);
/* Moves the header to the start of new storage. */
void hl_chunks_begin(struct hl_storage_extent first);

/* Any thread may call these three, without the lock. */
void hl_note_usage(const struct hl_usage *usage);
void hl_note_loss(enum hl_loss loss);
void hl_note_flag(enum hl_profile_flag flag);

/* As hl_lock. A failure is noted as HL_LOSS_BUSY. */
__attribute__((warn_unused_result)) bool hl_lock_or_note_loss(struct hl_lock *lock);

/* Adds a chunk like `model`, with room for `least` entries and, where they fit, for `wanted`. On success,
 * *capacity is how many entries it has room for. */
struct hl_chunk *hl_chunk_add(struct hl_chunk model, uint32_t least, uint32_t wanted, uint32_t *capacity);

static inline void *hl_chunk_entries(struct hl_chunk *chunk)
{
	return chunk + 1;
}

/* Calls `visit` for each chunk of that type, in the order of the file. `header` is a checked copy: `count`
 * entries of `entry_size` are really there. False if the chunks are damaged. */
typedef void hl_chunk_visitor(const struct hl_chunk *header, const void *entries, void *context);
bool hl_chunks_visit(enum hl_chunk_type type, hl_chunk_visitor *visit, void *context);

/* Adds a chunk of `count` zeroed entries that are all in use, and returns the first. */
void *hl_chunk_add_full(enum hl_chunk_type type, uint32_t entry_size, uint32_t first_id, uint32_t count);

/* A table whose ids have no gaps. */
struct hl_chunk_table {
	uint32_t type, entry_size;
	uint32_t count;
	uint32_t used, room; /* entries of `chunk` */
	struct hl_chunk *chunk;
};

#define HL_TABLE(chunk_type, entry) \
	((struct hl_chunk_table){ .type = (chunk_type), .entry_size = sizeof(entry) })

/* Adds `count` entries in one chunk. Returns the first one, and sets *id to its id. */
void *hl_table_add(struct hl_chunk_table *table, const void *entries, uint32_t count, uint32_t *id);

/* Returns the string's id. */
uint32_t hl_strings_add(const char *string);

#endif
