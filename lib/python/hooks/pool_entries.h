/* pool_entries.h: the shadow entries of the small blocks that Python keeps in pools of its own.
 *
 * Nothing tells such a block's size when it is freed, so its entry holds the size beside the cell. The blocks
 * start at multiples of 16 bytes. An entry stands for 32 bytes, so a block of 16 bytes in the upper half
 * needs a second table. Threads: any, on distinct addresses. */
#ifndef HL_PYTHON_HOOKS_POOL_ENTRIES_H
#define HL_PYTHON_HOOKS_POOL_ENTRIES_H

#include "track/shadow.h"

#include <stdbool.h>

enum { HL_POOLED_STEP = 16, HL_POOLED_LARGEST = 512, HL_POOLED_SIZE_BITS = 6 };

_Static_assert(HL_SHADOW_CELL_BITS + HL_POOLED_SIZE_BITS <= 32, "an entry holds both");

HL_INLINE size_t hl_pooled_size(size_t requested)
{
	return HL_ROUND_UP(requested, HL_POOLED_STEP);
}

HL_INLINE uint32_t hl_pooled_entry(uint32_t cell, size_t size)
{
	return cell << HL_POOLED_SIZE_BITS | (uint32_t)(size / HL_POOLED_STEP);
}

HL_INLINE uint32_t hl_pooled_cell_in(uint32_t entry)
{
	return entry >> HL_POOLED_SIZE_BITS;
}

HL_INLINE size_t hl_pooled_size_in(uint32_t entry)
{
	return (size_t)(entry % (1 << HL_POOLED_SIZE_BITS)) * HL_POOLED_STEP;
}

HL_INLINE uint64_t hl_pooled_key(const void *block, size_t size)
{
	bool is_second = size == HL_POOLED_STEP && (uintptr_t)block & HL_POOLED_STEP;

	return (is_second ? HL_SHADOW_POOLED_HALVES : HL_SHADOW_POOLED) |
	       hl_shadow_key(block, HL_SHADOW_ORDINARY);
}

/* The block's entry, or NULL unless it is a pooled block that was recorded. */
HL_INLINE uint32_t *hl_pooled_find(const void *block)
{
	uint32_t *entry = hl_shadow_find(hl_pooled_key(block, HL_SHADOW_ORDINARY));

	if (HL_UNLIKELY(!entry || hl_pooled_size_in(*entry) <= HL_POOLED_STEP) &&
	    (uintptr_t)block & HL_POOLED_STEP)
		entry = hl_shadow_find(hl_pooled_key(block, HL_POOLED_STEP));
	return entry && *entry ? entry : NULL;
}

#endif
