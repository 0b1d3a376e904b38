/* bytes.h: the numbers, strings and blocks that packs and cached names are made of
 * (docs/reference/pack-format.md). */
#ifndef HL_FORMATS_BYTES_H
#define HL_FORMATS_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is empty. Release it with free(bytes.items). */
struct hl_bytes {
	uint8_t *items;
	size_t count, capacity;
};

/* Appends `size` bytes that are not cleared, and returns them. `items` may move. */
void *hl_bytes_extend(struct hl_bytes *bytes, size_t size);
void hl_bytes_add(struct hl_bytes *bytes, const void *content, size_t size);
void hl_bytes_add_number(struct hl_bytes *bytes, uint64_t number);
/* `string` may be NULL. */
void hl_bytes_add_string(struct hl_bytes *bytes, const char *string);
/* Appends the size and content of `block`, and empties it for reuse. */
void hl_bytes_add_block(struct hl_bytes *bytes, struct hl_bytes *block);

/* Reads untrusted bytes. After a fault every result is 0 or NULL, so one test at the end is enough. */
struct hl_scanner {
	const uint8_t *at, *end;
	bool failed;
};

struct hl_scanner hl_scanner_of(const struct hl_bytes *bytes);
uint64_t hl_scanner_number(struct hl_scanner *scanner, uint64_t highest);
/* The number of items in a list. It fails for more items than there are bytes left. */
size_t hl_scanner_count(struct hl_scanner *scanner, size_t highest);
/* Points into the scanned bytes. NULL for an empty block, which stands for no string. */
const char *hl_scanner_string(struct hl_scanner *scanner);
/* A scanner for the next block. What it leaves unread is skipped, so that a later version can append fields.
 * Test its `failed` too: a fault within the block does not fail `scanner`. */
struct hl_scanner hl_scanner_block(struct hl_scanner *scanner);

#endif
