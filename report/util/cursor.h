/* cursor.h: reads an untrusted file within bounds. It copies instead of mapping, so a file that shrinks or
 * changes meanwhile can raise no signal and cannot alter what was checked. */
#ifndef HL_UTIL_CURSOR_H
#define HL_UTIL_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_cursor {
	int fd; /* not owned */
	uint64_t at, end;
};

/* False if the bytes pass `end` or the end of the file (errno is 0), or cannot be read. */
bool hl_cursor_read(struct hl_cursor *cursor, void *buffer, size_t size);

/* Whether a whole MiB of the range is not stored. No part of a real file has that many zeros in a row, but a
 * sparse file could claim gigabytes and so make a reader run out of memory. */
bool hl_range_has_hole(int fd, uint64_t offset, uint64_t size);

#endif
