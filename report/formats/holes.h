/* holes.h: detects sparse files, which can claim gigabytes and so make a reader run out of memory. */
#ifndef HL_FORMATS_HOLES_H
#define HL_FORMATS_HOLES_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

/* Whether a whole MiB of the range is not stored. No part of a real file has that many zeros in a row. */
static inline bool hl_range_has_hole(int fd, uint64_t offset, uint64_t size)
{
	enum { STEP = 1 << 20 };

	for (; size >= STEP; size -= STEP, offset += STEP) {
		off_t data = lseek(fd, (off_t)offset, SEEK_DATA);
		if (data < 0 ? errno == ENXIO : (uint64_t)data >= offset + STEP)
			return true;
	}
	return false;
}

#endif
