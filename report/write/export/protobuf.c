#include "report/write/export/protobuf.h"

#include <string.h>

enum { NUMBER = 0, BYTES = 2 };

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
