#include "report/formats/bytes.h"

#include "common/format/moment.h"
#include "report/util/memory.h"

#include <string.h>

void *hl_bytes_extend(struct hl_bytes *bytes, size_t size)
{
	bytes->items = hl_reserve(bytes->items, &bytes->capacity, bytes->count + size, 1);
	bytes->count += size;
	return bytes->items + bytes->count - size;
}

void hl_bytes_add(struct hl_bytes *bytes, const void *content, size_t size)
{
	if (size)
		memcpy(hl_bytes_extend(bytes, size), content, size);
}

void hl_bytes_add_number(struct hl_bytes *bytes, uint64_t number)
{
	uint8_t encoded[HL_VARINT_MAX];

	hl_bytes_add(bytes, encoded, (size_t)(hl_varint_put(encoded, number) - encoded));
}

void hl_bytes_add_string(struct hl_bytes *bytes, const char *string)
{
	size_t size = string ? strlen(string) + 1 : 0;

	hl_bytes_add_number(bytes, size);
	hl_bytes_add(bytes, string, size);
}

void hl_bytes_add_block(struct hl_bytes *bytes, struct hl_bytes *block)
{
	hl_bytes_add_number(bytes, block->count);
	hl_bytes_add(bytes, block->items, block->count);
	block->count = 0;
}

struct hl_scanner hl_scanner_of(const struct hl_bytes *bytes)
{
	if (!bytes->count)
		return (struct hl_scanner){ .failed = true };
	return (struct hl_scanner){ .at = bytes->items, .end = bytes->items + bytes->count };
}

uint64_t hl_scanner_number(struct hl_scanner *scanner, uint64_t highest)
{
	uint64_t number = 0;

	if (!scanner->failed)
		scanner->failed = !hl_varint_get(&scanner->at, scanner->end, &number) || number > highest;
	return scanner->failed ? 0 : number;
}

size_t hl_scanner_count(struct hl_scanner *scanner, size_t highest)
{
	size_t count = hl_scanner_number(scanner, highest);

	if (!scanner->failed)
		scanner->failed = count > (size_t)(scanner->end - scanner->at);
	return scanner->failed ? 0 : count;
}

struct hl_scanner hl_scanner_block(struct hl_scanner *scanner)
{
	size_t size = hl_scanner_count(scanner, SIZE_MAX);

	if (!size)
		return (struct hl_scanner){ .failed = true };
	scanner->at += size;
	return (struct hl_scanner){ .at = scanner->at - size, .end = scanner->at };
}

const char *hl_scanner_string(struct hl_scanner *scanner)
{
	struct hl_scanner string = hl_scanner_block(scanner);

	if (string.failed)
		return NULL;
	scanner->failed = memchr(string.at, '\0', (size_t)(string.end - string.at)) != string.end - 1;
	return scanner->failed ? NULL : (const char *)string.at;
}
