/* stream.h: the content of a plain, gzip or zstd file or pipe, read once through a window of fixed size. */
#ifndef HL_FORMATS_STREAM_H
#define HL_FORMATS_STREAM_H

#include "report/util/error.h"

#include <stdint.h>

enum { HL_STREAM_WINDOW = 1 << 20 };

struct hl_stream {
	const char *path;
	char *data; /* what is read and not yet taken, with a NUL after it. The caller may write to it */
	size_t size;
	bool is_cut; /* the file ended within compressed data */
	struct hl_stream_source *source;
};

/* `start` has the bytes that were read from `fd` already: 4 or more, unless that is all, and at most 64 KiB.
 * The path and the descriptor stay the caller's. */
struct hl_stream hl_stream_open(const char *path, int fd, const void *start, size_t size);
void hl_stream_close(struct hl_stream *stream);

/* Reads more, and may move `data`. Returns 1; 0 at the end or with a full window; or a negative errno. */
int hl_stream_fill(struct hl_stream *stream, struct hl_error *error);

static inline void hl_stream_take(struct hl_stream *stream, size_t size)
{
	stream->data += size;
	stream->size -= size;
}

#endif
