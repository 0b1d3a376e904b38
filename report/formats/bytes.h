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

/* Returns the new bytes, which are not cleared. It may move the others. */
void *hl_bytes_extend(struct hl_bytes *bytes, size_t size);
void hl_bytes_add(struct hl_bytes *bytes, const void *content, size_t size);
void hl_bytes_add_number(struct hl_bytes *bytes, uint64_t number);
/* Takes NULL too. */
void hl_bytes_add_string(struct hl_bytes *bytes, const char *string);
/* Leaves `block` empty and usable. */
void hl_bytes_add_block(struct hl_bytes *bytes, struct hl_bytes *block);

/* Reads untrusted bytes. After a fault every result is 0 or NULL, so one test at the end is enough. */
struct hl_scanner {
	const uint8_t *at, *end;
	bool failed;
};

struct hl_scanner hl_scanner_of(const struct hl_bytes *bytes);
uint64_t hl_scanner_number(struct hl_scanner *scanner, uint64_t highest);
/* How many items follow, which cannot be more than there are bytes. */
size_t hl_scanner_count(struct hl_scanner *scanner, size_t highest);
/* NULL, or a part of the bytes. */
const char *hl_scanner_string(struct hl_scanner *scanner);
/* A later writer may put more into a block than a reader takes. Its faults are not passed to `scanner`. */
struct hl_scanner hl_scanner_block(struct hl_scanner *scanner);

#endif
