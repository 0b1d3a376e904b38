/* moment.h: how a moment of the profile's history is encoded. docs/reference/formats.md describes it. */
#ifndef HL_COMMON_FORMAT_MOMENT_H
#define HL_COMMON_FORMAT_MOMENT_H

#include "common/format/space.h"

#include <stdbool.h>
#include <stddef.h>

/* A moment has a row of varints for each cell: the step from the previous row's key, and then one field for
 * each of HL_CELL_COUNTERS. In place of requested_bytes is allocated less requested, which is shorter. */
#define HL_FIELD_INDEX(counter) HL_MOMENT_FIELD_##counter,
#define HL_TO_FIELD(counter) fields[HL_MOMENT_FIELD_##counter] = cell.counter;
#define HL_FROM_FIELD(counter) .counter = fields[HL_MOMENT_FIELD_##counter],

enum { HL_CELL_COUNTERS(HL_FIELD_INDEX) HL_MOMENT_FIELDS };

static inline void hl_moment_fields_of(struct hl_cell cell, uint64_t fields[HL_MOMENT_FIELDS])
{
	cell.requested_bytes = cell.allocated_bytes - cell.requested_bytes;
	HL_CELL_COUNTERS(HL_TO_FIELD)
}

static inline struct hl_cell hl_moment_cell_of(const uint64_t fields[HL_MOMENT_FIELDS])
{
	struct hl_cell cell = { HL_CELL_COUNTERS(HL_FROM_FIELD) };

	cell.requested_bytes = cell.allocated_bytes - cell.requested_bytes;
	return cell;
}

/* A row's key has the cell's enum hl_space in its upper half, and the cell's id in the lower. */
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

/* Start with 0, and pass each fragment of a moment in turn. */
static inline uint64_t hl_fragment_checksum(uint64_t sum, const struct hl_fragment *fragment)
{
	for (size_t i = 0; i < sizeof fragment->words / sizeof *fragment->words; i++)
		sum = hl_checksum_add(sum, fragment->words[i]);
	return sum;
}

#endif
