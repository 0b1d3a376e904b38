/* protobuf.h: the two kinds of field that pprof's format uses. */
#ifndef HL_WRITE_EXPORT_PROTOBUF_H
#define HL_WRITE_EXPORT_PROTOBUF_H

#include "report/formats/bytes.h"

/* A message is its bytes. An item of a packed list is added with hl_bytes_add_number. */
void hl_message_add_number(struct hl_bytes *message, unsigned field, uint64_t value);
void hl_message_add_string(struct hl_bytes *message, unsigned field, const char *string);
/* Leaves `inner` empty. */
void hl_message_add_message(struct hl_bytes *message, unsigned field, struct hl_bytes *inner);

#endif
