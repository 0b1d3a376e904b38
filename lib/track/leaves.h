/* leaves.h: the memory for the leaves of the shadow table.
 *
 * Leaves are packed into slabs, whatever addresses they stand for. Each new slab adds a quarter, so there are
 * few mappings. Slabs are never unmapped. Threads: any, without a lock. Signals: safe. */
#ifndef HL_TRACK_LEAVES_H
#define HL_TRACK_LEAVES_H

#include "common/sys/compiler.h"

#include <stddef.h>

enum { HL_LEAF_SIZE = 512 };

/* The size of all leaves in use. */
extern HL_HIDDEN size_t hl_leaves_bytes;

/* Returns a zeroed leaf, or NULL for lack of memory. */
uint32_t *hl_leaves_take(void);

/* The leaf must be all zero again. */
void hl_leaves_give_back(const uint32_t *leaf);

/* Returns unused pages to the kernel. No leaf may be taken or given back meanwhile. */
void hl_leaves_release(void);

#endif
