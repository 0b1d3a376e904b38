#include "report/write/protobuf.h"

#include "report/util/memory.h"

#include <string.h>

enum { NUMBER = 0, BYTES = 2, BATCH = 1 << 16 };

void hl_message_add_number(struct hl_bytes *message, unsigned field, uint64_t value)
{
	hl_bytes_add_number(message, field << 3 | NUMBER);
	hl_bytes_add_number(message, value);
}

void hl_message_add_string(struct hl_bytes *message, unsigned field, const char *string)
{
	size_t length = strlen(string);

	hl_bytes_add_number(message, field << 3 | BYTES);
	hl_bytes_add_number(message, length);
	hl_bytes_add(message, string, length);
}

void hl_message_add_message(struct hl_bytes *message, unsigned field, struct hl_bytes *inner)
{
	hl_bytes_add_number(message, field << 3 | BYTES);
	hl_bytes_add_block(message, inner);
}

void hl_gzip_begin(struct hl_gzip *gzip, FILE *out)
{
	enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };

	*gzip = (struct hl_gzip){ .out = out };
	if (deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
	                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		hl_out_of_memory();
}

static void compress_message(struct hl_gzip *gzip, struct hl_bytes *message, int flush)
{
	unsigned char packed[BATCH];

	gzip->stream.next_in = message->items;
	gzip->stream.avail_in = (unsigned)message->count;
	do {
		gzip->stream.next_out = packed;
		gzip->stream.avail_out = sizeof packed;
		deflate(&gzip->stream, flush);
		fwrite(packed, 1, sizeof packed - gzip->stream.avail_out, gzip->out);
	} while (!gzip->stream.avail_out);
	gzip->stream.next_out = NULL;
	message->count = 0;
}

void hl_gzip_drain(struct hl_gzip *gzip, struct hl_bytes *message)
{
	if (message->count >= BATCH)
		compress_message(gzip, message, Z_NO_FLUSH);
}

void hl_gzip_end(struct hl_gzip *gzip, struct hl_bytes *message)
{
	compress_message(gzip, message, Z_FINISH);
	deflateEnd(&gzip->stream);
}
