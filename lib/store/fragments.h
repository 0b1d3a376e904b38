/* fragments.h: the records of a moment, as a chain of pieces in the profile. The pieces of a dropped moment
 * are used again, so the file does not grow with time. Threads: hold hl_storage_lock. */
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
	uint32_t first, last, count; /* of pieces */
	uint64_t key, checksum, size;
	bool has_failed;
};

/* Keys must rise. */
void hl_fragments_write(struct hl_fragment_writer *writer, struct hl_moment_row record);
/* Completes the checksum. False if there was no room, and then there is no chain. */
bool hl_fragments_finish(struct hl_fragment_writer *writer);

/* Start with `next` the first piece, and the rest zero. */
struct hl_fragment_reader {
	uint32_t next;
	const uint8_t *at, *end;
	struct hl_moment_row record;
};

/* Moves to the next record. Past the last one, the key is UINT64_MAX. */
void hl_fragments_read(struct hl_fragment_reader *reader);

void hl_fragments_release(uint32_t first);

#endif
