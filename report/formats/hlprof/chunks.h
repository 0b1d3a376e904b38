/* chunks.h: the container of a profile: its header, and its chunks gathered into tables. The file is
 * untrusted, and its process may still be writing to it. */
#ifndef HL_FORMATS_HLPROF_CHUNKS_H
#define HL_FORMATS_HLPROF_CHUNKS_H

#include "common/format/profile.h"
#include "report/formats/bytes.h"
#include "report/formats/hlprof/pool.h"
#include "report/util/error.h"

enum { HL_CHUNK_LIMIT = 1 << 22, HL_CHUNK_TYPES = 64 /* above any type that is read */ };
#define HL_TABLE_SIZE_LIMIT ((size_t)2 << 30)

struct hl_chunk_location {
	uint64_t offset, size;
	uint32_t type;
};

/* The entries of one chunk, which have consecutive ids. */
struct hl_id_range {
	uint32_t first_id, count;
	size_t index;    /* of the first one in the table */
	uint32_t thread; /* that owns the chunk, if it has cells */
};

/* The entries of all chunks of one type. */
struct hl_entry_table {
	void *entries;
	size_t count, capacity;
	size_t stored_size;                  /* of an entry in the file; 0 if there is none */
	HL_ARRAY(struct hl_id_range) ranges; /* sorted by id */
};

struct hl_chunk_file {
	int fd;
	const struct hl_bytes *image; /* if not NULL, read in place of a file */
	struct hl_pool_member member;
	const char *path;
	struct hl_error *error;
	struct hl_profile_header header; /* as of the latest refresh */
	HL_ARRAY(struct hl_chunk_location) chunks;
	uint64_t listed_size;                         /* where the last of `chunks` ends */
	struct hl_entry_table tables[HL_CHUNK_TYPES]; /* empty until hl_chunks_read */
};

/* With an `image`, the path is only for messages. The arguments must outlive it. Close it either way. */
int hl_chunks_open(struct hl_chunk_file *file, const char *path, const struct hl_bytes *image,
                   struct hl_error *error);
void hl_chunks_close(struct hl_chunk_file *file);

/* Reads the header anew and lists the chunks added since the last call. */
int hl_chunks_refresh(struct hl_chunk_file *file);

/* Refreshes, then reads file->tables[type] anew. */
int hl_chunks_read(struct hl_chunk_file *file, enum hl_chunk_type type);

/* Reads the header of one chunk, and checks that its entries lie within the chunk. */
int hl_chunks_read_header(const struct hl_chunk_file *file, const struct hl_chunk_location *location,
                          struct hl_chunk *chunk);
int hl_chunks_copy(const struct hl_chunk_file *file, uint64_t offset, void *buffer, size_t size);

static inline int hl_chunks_damaged(const struct hl_chunk_file *file, const char *fault)
{
	return HL_FAIL(file->error, -EINVAL, "%s is damaged: %s", file->path, fault);
}

void hl_table_sort(struct hl_entry_table *table);
/* Where the entry with the id is among the entries. False if there is none. */
bool hl_table_find(const struct hl_entry_table *table, uint32_t id, size_t *index);
/* Empty for id 0. NULL if there is no such string of at most `limit` bytes. */
const char *hl_chunks_string(const struct hl_chunk_file *file, uint32_t id, size_t limit);
/* Whether the entries have the ids 1, 2, 3 and so on. */
bool hl_table_is_dense(const struct hl_entry_table *table);

static inline int hl_chunks_check_dense(const struct hl_chunk_file *file, enum hl_chunk_type type)
{
	return hl_table_is_dense(&file->tables[type]) ? 0
	                                              : hl_chunks_damaged(file, "part of a table is missing");
}

#endif
