/* moment.h: how a moment of the profile's history is encoded. docs/reference/formats.md describes it. */
#ifndef HL_COMMON_FORMAT_MOMENT_H
#define HL_COMMON_FORMAT_MOMENT_H

#include "common/format/space.h"

#include <stdbool.h>
#include <stddef.h>

/* A record is the step from the key before, and then these. */
enum hl_moment_field {
	HL_MOMENT_ALLOCS,
	HL_MOMENT_ALLOCATED_BYTES,
	HL_MOMENT_SLACK_BYTES, /* allocated less requested */
	HL_MOMENT_TEMPORARY,
	HL_MOMENT_LIVE_BYTES,
	HL_MOMENT_LIVE_BLOCKS,
	HL_MOMENT_FIELDS,
};

/* A record's key has the cell's enum hl_space in its upper half, and the cell's id in the lower. */
static inline uint64_t hl_moment_key(enum hl_space space, uint32_t cell)
{
	return (uint64_t)space << 32 | cell;
}

enum { HL_VARINT_MAX = 10 };

/* Seven bits a byte, lowest first. Returns the end. */
static inline uint8_t *hl_varint_put(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	return at;
}

static inline bool hl_varint_get(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
	*value = 0;
	for (unsigned shift = 0; *at < end && shift < 64; shift += 7) {
		*value |= (uint64_t)(**at & 0x7f) << shift;
		if (*(*at)++ < 0x80)
			return true;
	}
	return false;
}

/* Start with 0, and pass each piece of a moment in turn. */
static inline uint64_t hl_fragment_checksum(uint64_t sum, const struct hl_fragment *piece)
{
	for (size_t i = 0; i < sizeof piece->words / sizeof *piece->words; i++)
		sum = (sum + piece->words[i]) * 0x9e3779b97f4a7c15U;
	return sum;
}

#endif
