#include "report/util/cursor.h"

#include <errno.h>
#include <unistd.h>

bool hl_cursor_read(struct hl_cursor *cursor, void *buffer, size_t size)
{
	errno = 0;
	if (cursor->end > INT64_MAX || cursor->at > cursor->end || size > cursor->end - cursor->at)
		return false;
	for (char *into = buffer; size;) {
		ssize_t count = pread(cursor->fd, into, size, (off_t)cursor->at);
		if (count <= 0)
			return false;
		into += count;
		size -= (size_t)count;
		cursor->at += (uint64_t)count;
	}
	return true;
}

bool hl_range_has_hole(int fd, uint64_t offset, uint64_t size)
{
	enum { STEP = 1 << 20 };

	for (; size >= STEP; size -= STEP, offset += STEP) {
		off_t data = lseek(fd, (off_t)offset, SEEK_DATA);
		if (data < 0 ? errno == ENXIO : (uint64_t)data >= offset + STEP)
			return true;
	}
	return false;
}
