/* shadow.h: from the address of a live block to the cell that allocated it.
 *
 * A radix tree of three levels, whose leaves are mapped as they are needed. A lookup is three loads. Two
 * blocks of a given size cannot start closer together than that size, so larger blocks get a coarser index:
 * 4 bytes for each 8 bytes of tiny blocks, for each 32 of ordinary ones, and for each 64 KiB of large ones.
 * Threads: any, on distinct addresses. Signals: safe. Nothing is ever unmapped. */
#ifndef HL_TRACK_SHADOW_H
#define HL_TRACK_SHADOW_H

#include "base/compiler.h"

#include <stddef.h>
#include <stdint.h>

enum {
	HL_SHADOW_LEAF_BITS = 16,
	HL_SHADOW_BRANCH_BITS = 15,
	HL_SHADOW_KEY_BITS = 46,
	HL_SHADOW_ROOTS = 1 << (HL_SHADOW_KEY_BITS - HL_SHADOW_BRANCH_BITS - HL_SHADOW_LEAF_BITS),
	HL_SHADOW_LARGE = 64 << 10,
	HL_SHADOW_ORDINARY = 32,
	HL_SHADOW_CELL_BITS = 26,
};

/* Each index has keys of its own. The last two are pooled.h's. */
#define HL_SHADOW_LARGES ((uint64_t)1 << 43)
#define HL_SHADOW_TINIES ((uint64_t)4 << 43)
#define HL_SHADOW_POOLED ((uint64_t)2 << 43)
#define HL_SHADOW_POOLED_HALVES ((uint64_t)3 << 43)

/* An entry is a cell's id, or 0. With this bit, the block is a loader's entry whose end must be noticed. */
#define HL_SHADOW_WATCHED ((uint32_t)1 << 31)

/* No cell has this id. The block's allocation was not counted. */
enum { HL_SHADOW_IGNORED = 1 };

extern HL_HIDDEN uint32_t **hl_shadow_roots[HL_SHADOW_ROOTS];

/* `extent` is the least distance to the next block. */
HL_INLINE uint64_t hl_shadow_key(const void *block, size_t extent)
{
	uint64_t address = (uintptr_t)block << 16 >> 16;

	if (HL_UNLIKELY(extent >= HL_SHADOW_LARGE))
		return HL_SHADOW_LARGES | address / HL_SHADOW_LARGE;
	if (extent < HL_SHADOW_ORDINARY)
		return HL_SHADOW_TINIES | address / 8;
	return address / HL_SHADOW_ORDINARY;
}

/* For an ordinary block of glibc's, which on x86 has neither a tag nor an address above 48 bits. */
HL_INLINE uint64_t hl_shadow_glibc_key(const void *block)
{
#ifdef __x86_64__
	return (uintptr_t)block / HL_SHADOW_ORDINARY;
#else
	return hl_shadow_key(block, HL_SHADOW_ORDINARY);
#endif
}

/* NULL if no block near there was ever entered. */
HL_INLINE uint32_t *hl_shadow_find(uint64_t key)
{
	uint32_t **branch = HL_LOAD(hl_shadow_roots[key >> (HL_SHADOW_BRANCH_BITS + HL_SHADOW_LEAF_BITS)]);
	if (HL_UNLIKELY(!branch))
		return NULL;
	uint32_t *leaf = HL_LOAD(branch[(key >> HL_SHADOW_LEAF_BITS) % (1 << HL_SHADOW_BRANCH_BITS)]);
	if (HL_UNLIKELY(!leaf))
		return NULL;
	uint32_t *entry = &leaf[key % (1 << HL_SHADOW_LEAF_BITS)];
	if (!entry)
		__builtin_unreachable();
	return entry;
}

/* Returns the entry, and leaves 0. */
HL_INLINE uint32_t hl_shadow_take(uint64_t key)
{
	uint32_t *place = hl_shadow_find(key);
	uint32_t entry = HL_LIKELY(place) ? *place : 0;

	if (HL_LIKELY(entry))
		*place = 0;
	return entry;
}

/* NULL for lack of memory. */
uint32_t *hl_shadow_make(uint64_t key);

#endif
