#include "track/resident/large_blocks.h"

/* Together the two entries are one number: the size, whose block it is, and the offset in its 64 KiB. */
enum { LOW_HALF = 1, HIGH_HALF = 2, IS_MALLOCS = HL_SHADOW_LARGE, SIZE_UNIT = 2 * IS_MALLOCS };

void hl_large_blocks_add(struct hl_large_block block)
{
	uint32_t *entries = hl_shadow_make(hl_shadow_key((const void *)block.start, HL_SHADOW_LARGE));
	uint64_t number =
		block.size * SIZE_UNIT + (block.is_mallocs ? IS_MALLOCS : 0) + block.start % HL_SHADOW_LARGE;

	if (!entries)
		return;
	HL_STORE(entries[LOW_HALF], (uint32_t)number);
	HL_STORE(entries[HIGH_HALF], (uint32_t)(number >> 32));
}

void hl_large_blocks_remove(const void *block)
{
	uint32_t *entries =
		HL_ACQUIRE(hl_shadow_roots) ? hl_shadow_find(hl_shadow_key(block, HL_SHADOW_LARGE)) : NULL;

	if (!entries || !entries[HIGH_HALF])
		return;
	HL_STORE(entries[LOW_HALF], 0);
	HL_STORE(entries[HIGH_HALF], 0);
}

struct hl_large_block hl_large_blocks_peek(uint64_t key)
{
	key -= key % HL_SHADOW_KEYS_PER_LARGE;

	uint64_t number = (uint64_t)hl_shadow_peek(key + HIGH_HALF) << 32 | hl_shadow_peek(key + LOW_HALF);
	uintptr_t base = (key - HL_SHADOW_LARGES) / HL_SHADOW_KEYS_PER_LARGE * HL_SHADOW_LARGE;
	return (struct hl_large_block){ base + number % HL_SHADOW_LARGE, number / SIZE_UNIT,
		                        number & IS_MALLOCS };
}
