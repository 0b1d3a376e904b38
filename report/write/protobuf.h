/* protobuf.h: the two kinds of field that pprof's format uses, and a gzipped stream of them. */
#ifndef HL_WRITE_PROTOBUF_H
#define HL_WRITE_PROTOBUF_H

#include "report/read/bytes.h"

#include <stdio.h>
#include <zlib.h>

/* A message is its bytes. An item of a packed list is added with hl_bytes_add_number. */
void hl_message_add_number(struct hl_bytes *message, unsigned field, uint64_t value);
void hl_message_add_string(struct hl_bytes *message, unsigned field, const char *string);
/* Leaves `inner` empty. */
void hl_message_add_message(struct hl_bytes *message, unsigned field, struct hl_bytes *inner);

struct hl_gzip {
	FILE *out;
	z_stream stream;
};

void hl_gzip_begin(struct hl_gzip *gzip, FILE *out);
/* Both take what the message has so far, and leave it empty. The first may wait for more. */
void hl_gzip_drain(struct hl_gzip *gzip, struct hl_bytes *message);
void hl_gzip_end(struct hl_gzip *gzip, struct hl_bytes *message);

#endif
