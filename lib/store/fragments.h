/* fragments.h: stores the rows of a moment (common/format/moment.h) as a linked list of fragments in the
 * profile. The fragments of a merged moment are reused, so the file does not grow with time. Threads: hold
 * hl_storage_lock. */
#ifndef HL_STORE_FRAGMENTS_H
#define HL_STORE_FRAGMENTS_H

#include "common/format/moment.h"

/* For a new profile. */
void hl_fragments_reset(void);
struct hl_moment_row {
	uint64_t key;
	const uint8_t *fields;
	size_t size;
};

/* Start with all zero. */
struct hl_fragment_writer {
	uint32_t first, last, count; /* of fragments */
	uint64_t key, checksum, size;
	bool has_failed;
};

/* Keys must rise. */
void hl_fragments_write(struct hl_fragment_writer *writer, struct hl_moment_row row);
/* Completes the checksum. False if there was no room, and the fragments are then released. */
bool hl_fragments_finish(struct hl_fragment_writer *writer);

/* Start with `next` as the first fragment, and the rest zero. */
struct hl_fragment_reader {
	uint32_t next;
	const uint8_t *at, *end;
	struct hl_moment_row row;
};

/* Moves to the next row. Past the last one, the key is UINT64_MAX. */
void hl_fragments_read(struct hl_fragment_reader *reader);

void hl_fragments_release(uint32_t first);

#endif
