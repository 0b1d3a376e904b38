#include "track/sized_entries.h"

/* Codes up to ALWAYS_CODED are the size divided by 8. With SPELLED_OUT and WATCHED, the size is in the next
 * entries, in the bits of the cell. Their code is 0, so they never pass for a block. */
enum {
	ALWAYS_CODED = 12,
	WATCHED = HL_SIZED_CODES - 2,
	SPELLED_OUT,
	SIZE_ENTRIES = HL_SIZED_MOST_ENTRIES - 1
};

_Static_assert(ALWAYS_CODED *HL_SIZED_STEP >= (1 + SIZE_ENTRIES) * HL_SHADOW_ORDINARY,
               "a block without a code owns its entries");

struct hl_size_codes hl_size_codes HL_LARGE_BSS;

static unsigned last_code = ALWAYS_CODED;

/* Two threads may each give a size a code. Both codes then stand for it. */
static unsigned code_for(size_t size)
{
	size_t steps = size / HL_SIZED_STEP;

	if (size >= HL_SHADOW_LARGE)
		return SPELLED_OUT;
	unsigned code = HL_ACQUIRE(hl_size_codes.codes[steps]);
	if (code)
		return code;
	if (steps <= ALWAYS_CODED)
		code = (unsigned)steps;
	else if (HL_LOAD(last_code) >= WATCHED || (code = HL_ATOMIC_ADD(last_code, 1)) >= WATCHED)
		return SPELLED_OUT;
	HL_STORE(hl_size_codes.sizes[code], (uint16_t)size);
	HL_PUBLISH(hl_size_codes.codes[steps], (uint8_t)code);
	return code;
}

static bool make_entries(const void *address, unsigned code, uint32_t *entries[1 + SIZE_ENTRIES])
{
	for (int i = 0; i <= (code >= WATCHED ? SIZE_ENTRIES : 0); i++)
		if (!(entries[i] = hl_shadow_make(hl_sized_key(address) + i)))
			return false;
	return true;
}

bool hl_sized_reserve(const void *address, size_t size)
{
	uint32_t *entries[1 + SIZE_ENTRIES];

	return make_entries(address, code_for(size), entries);
}

bool hl_sized_put(const void *address, struct hl_sized_block block)
{
	unsigned code = block.is_watched ? WATCHED : code_for(block.size);
	uint32_t *entries[1 + SIZE_ENTRIES];

	if (!make_entries(address, code, entries))
		return false;
	for (int i = 0; code >= WATCHED && i < SIZE_ENTRIES; i++)
		*entries[1 + i] = hl_sized_entry((uint32_t)(block.size >> i * HL_SHADOW_CELL_BITS), 0);
	*entries[0] = hl_sized_entry(block.cell, code);
	return true;
}

HL_INLINE struct hl_sized_block decode(uint64_t key, uint32_t (*get)(uint64_t key))
{
	uint32_t entry = HL_ACQUIRE(hl_shadow_roots) ? get(key) : 0, code = entry % HL_SIZED_CODES;
	struct hl_sized_block block = { hl_sized_size_in(entry), hl_sized_cell_in(entry), code == WATCHED };

	for (int i = 0; code >= WATCHED && i < SIZE_ENTRIES; i++)
		block.size |= (size_t)hl_sized_cell_in(get(key + 1 + i)) << i * HL_SHADOW_CELL_BITS;
	return block;
}

static uint32_t take_entry(uint64_t key)
{
	return hl_shadow_take(key);
}

struct hl_sized_block hl_sized_take(const void *address)
{
	return decode(hl_sized_key(address), take_entry);
}

struct hl_sized_block hl_sized_peek(uint64_t key)
{
	return decode(key, hl_shadow_peek);
}

bool hl_sized_watch(const void *address)
{
	struct hl_sized_block block = hl_sized_take(address);

	block.is_watched = block.size > (size_t)ALWAYS_CODED * HL_SIZED_STEP;
	return block.size && hl_sized_put(address, block) && block.is_watched;
}
