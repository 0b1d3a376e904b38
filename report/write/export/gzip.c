#include "report/write/export/gzip.h"

#include "report/util/memory.h"

enum { BATCH = 1 << 16 };

void hl_gzip_begin(struct hl_gzip *gzip, FILE *out)
{
	enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };

	*gzip = (struct hl_gzip){ .out = out };
	if (deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
	                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		hl_out_of_memory();
}

static void compress_all(struct hl_gzip *gzip, struct hl_bytes *bytes, int flush)
{
	unsigned char packed[BATCH];

	gzip->stream.next_in = bytes->items;
	gzip->stream.avail_in = (unsigned)bytes->count;
	do {
		gzip->stream.next_out = packed;
		gzip->stream.avail_out = sizeof packed;
		deflate(&gzip->stream, flush);
		fwrite(packed, 1, sizeof packed - gzip->stream.avail_out, gzip->out);
	} while (!gzip->stream.avail_out);
	gzip->stream.next_out = NULL;
	bytes->count = 0;
}

void hl_gzip_drain(struct hl_gzip *gzip, struct hl_bytes *bytes)
{
	if (bytes->count >= BATCH)
		compress_all(gzip, bytes, Z_NO_FLUSH);
}

void hl_gzip_end(struct hl_gzip *gzip, struct hl_bytes *bytes)
{
	compress_all(gzip, bytes, Z_FINISH);
	deflateEnd(&gzip->stream);
}
