/* gzip.h: compresses a file as it is made. */
#ifndef HL_WRITE_EXPORT_GZIP_H
#define HL_WRITE_EXPORT_GZIP_H

#include "report/formats/bytes.h"

#include <stdio.h>
#include <zlib.h>

struct hl_gzip {
	FILE *out;
	z_stream stream;
};

void hl_gzip_begin(struct hl_gzip *gzip, FILE *out);
/* Both take the bytes so far, and leave none. The first may wait for more. */
void hl_gzip_drain(struct hl_gzip *gzip, struct hl_bytes *bytes);
void hl_gzip_end(struct hl_gzip *gzip, struct hl_bytes *bytes);

#endif
