/* dwarf.h: a bounded cursor over DWARF's number encodings. Past the end it yields zeros and sets `failed`. */
#ifndef HL_UNWIND_DWARF_H
#define HL_UNWIND_DWARF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hl_dwarf {
	const uint8_t *at, *end;
	bool failed;
};

static inline const uint8_t *hl_dwarf_skip(struct hl_dwarf *in, uint64_t count)
{
	const uint8_t *start = in->at;

	if (in->at > in->end || count > (uint64_t)(in->end - in->at)) {
		in->failed = true;
		count = 0;
	}
	in->at += count;
	return start;
}

static inline uint64_t hl_dwarf_unsigned(struct hl_dwarf *in, size_t size)
{
	const uint8_t *bytes = hl_dwarf_skip(in, size);
	uint64_t value = 0;

	for (size_t i = 0; i < size && !in->failed; i++)
		value |= (uint64_t)bytes[i] << 8 * i;
	return value;
}

static inline int64_t hl_dwarf_signed(struct hl_dwarf *in, size_t size)
{
	unsigned unused = (64 - 8 * (unsigned)size) % 64;

	return (int64_t)(hl_dwarf_unsigned(in, size) << unused) >> unused;
}

static inline uint64_t hl_dwarf_leb(struct hl_dwarf *in, bool is_signed)
{
	uint64_t value = 0, byte;
	unsigned shift = 0;

	do {
		byte = hl_dwarf_unsigned(in, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? value | ~(uint64_t)0 << shift : value;
}

static inline uint64_t hl_dwarf_uleb(struct hl_dwarf *in)
{
	return hl_dwarf_leb(in, false);
}

static inline int64_t hl_dwarf_sleb(struct hl_dwarf *in)
{
	return (int64_t)hl_dwarf_leb(in, true);
}

#endif
