#include "report/write/protobuf.h"

#include "report/util/memory.h"

#include <string.h>

enum { NUMBER = 0, BYTES = 2, BATCH = 1 << 16 };

void hl_message_add_varint(struct hl_message *message, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		HL_PUSH(*message, (unsigned char)(value | 0x80));
	HL_PUSH(*message, (unsigned char)value);
}

void hl_message_add_number(struct hl_message *message, unsigned field, uint64_t value)
{
	hl_message_add_varint(message, field << 3 | NUMBER);
	hl_message_add_varint(message, value);
}

static void add_bytes(struct hl_message *message, unsigned field, const void *bytes, size_t count)
{
	hl_message_add_varint(message, field << 3 | BYTES);
	hl_message_add_varint(message, count);
	if (!count)
		return;
	message->items = hl_reserve(message->items, &message->capacity, message->count + count, 1);
	memcpy(message->items + message->count, bytes, count);
	message->count += count;
}

void hl_message_add_string(struct hl_message *message, unsigned field, const char *string)
{
	add_bytes(message, field, string, strlen(string));
}

void hl_message_add_message(struct hl_message *message, unsigned field, struct hl_message *inner)
{
	add_bytes(message, field, inner->items, inner->count);
	inner->count = 0;
}

void hl_gzip_begin(struct hl_gzip *gzip, FILE *out)
{
	enum { WITH_GZIP_HEADER = 16, MEMORY_LEVEL = 8 };

	*gzip = (struct hl_gzip){ .out = out };
	if (deflateInit2(&gzip->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER,
	                 MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		hl_out_of_memory();
}

static void compress_message(struct hl_gzip *gzip, struct hl_message *message, int flush)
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

void hl_gzip_drain(struct hl_gzip *gzip, struct hl_message *message)
{
	if (message->count >= BATCH)
		compress_message(gzip, message, Z_NO_FLUSH);
}

void hl_gzip_end(struct hl_gzip *gzip, struct hl_message *message)
{
	compress_message(gzip, message, Z_FINISH);
	deflateEnd(&gzip->stream);
}
