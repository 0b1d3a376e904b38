/* large_blocks.h: where each heap block of 64 KiB or more starts and ends.
 *
 * The shadow table has four entries for each 64 KiB in which such a block may start. The first is the cell of
 * a block of malloc's. The next two are kept here, also for blocks that sampling has not picked. Threads:
 * any, on distinct addresses. Signals: safe. Failure: without memory for its entries, a block is not found.
 */
#ifndef HL_TRACK_RESIDENT_LARGE_BLOCKS_H
#define HL_TRACK_RESIDENT_LARGE_BLOCKS_H

#include "track/shadow.h"

struct hl_large_block {
	uintptr_t start;
	size_t size; /* 0 if there is no block */
	bool is_mallocs;
};

void hl_large_blocks_add(struct hl_large_block block);
void hl_large_blocks_remove(const void *block);

/* The block that has this key among its four. As with hl_shadow_peek, the result may be wrong. */
struct hl_large_block hl_large_blocks_peek(uint64_t key);

#endif
