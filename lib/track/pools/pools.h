/* pools.h: the blocks of the program's own pools, which are the space HL_SPACE_POOLS.
 *
 * One lock orders all changes, so that the peak of the space and of each group is exact. It is held only for
 * the change itself: the stack is taken before. If its holder is stopped, or interrupted by a signal handler,
 * changes go to queue.h. A block that lies in a large block of another pool is carved from it, and the outer
 * block counts only with what is left. Threads: any. Signals: safe. Failure: sets HL_FLAG_POOLS_LOST. */
#ifndef HL_TRACK_POOLS_POOLS_H
#define HL_TRACK_POOLS_POOLS_H

#include "track/pools/groups.h"
#include "unwind/stack.h"

/* The pool of heaptrack's calls. */
#define HL_HEAPTRACK_POOL ((const void *)&hl_pool_groups.heaptrack)

struct hl_pool_change {
	enum { HL_POOL_ALLOC, HL_POOL_FREE, HL_POOL_RESET, HL_POOL_NAME } call;
	uint32_t node; /* ALLOC: the stack, or 0 */
	const void *pool;
	const void *block;           /* ALLOC and FREE */
	size_t size;                 /* ALLOC */
	struct hl_pool_group *group; /* NAME */
};

void hl_pools_submit(const struct hl_pool_change *change);

/* The node of a stack that allocates `size` bytes, or 0. *is_whole is false if the stack was shortened. */
uint32_t hl_pools_node_of(struct hl_level *level, size_t size, bool *is_whole);

bool hl_pools_are_used(void);

/* For a sample of RSS, once pools are used: keeps the blocks as they are, until hl_pools_release. False if
 * that is not possible. It comes before hl_storage_lock, and so hl_pools_release comes after that is given
 * up. */
bool hl_pools_hold(void);
void hl_pools_release(void);

/* While they are held: the next live block of at least `least` bytes. Start with *id = 0, which counts the
 * records that were looked at. False after the last. */
struct hl_pool_extent {
	uintptr_t start, end;
	const struct hl_cell *cell,
		*outer_cell; /* its own, and that of the block it is carved from; may be NULL */
};
bool hl_pools_next_block(uint32_t *id, size_t least, struct hl_pool_extent *extent);

/* Around a fork, changes go to the queue, so that the child copies consistent tables. */
void hl_pools_before_fork(void);
void hl_pools_after_fork_in_parent(void);
void hl_pools_after_fork_in_child(void);

/* For a new profile, after hl_spaces_reset. A forked child keeps its parent's pools, unless the fork caught
 * them in mid-change. */
void hl_pools_reset(void);

#endif
