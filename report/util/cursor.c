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
