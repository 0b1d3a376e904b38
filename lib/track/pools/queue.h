/* queue.h: the changes to pools that wait for the lock of pools.c, because their threads must not.
 *
 * A change is added by one compare-and-swap, so a thread that is stopped at any instruction holds up no
 * other. The queue grows as needed, outside the quota, and keeps its room. Signals: safe. */
#ifndef HL_TRACK_POOLS_QUEUE_H
#define HL_TRACK_POOLS_QUEUE_H

#include "track/pools/pools.h"

extern HL_HIDDEN uint32_t hl_pool_queue_newest; /* 0 if the queue is empty */

HL_INLINE bool hl_pool_queue_is_empty(void)
{
	return !__atomic_load_n(&hl_pool_queue_newest, __ATOMIC_SEQ_CST);
}

/* Threads: any. False if some four million changes are waiting, or for lack of memory. */
bool hl_pool_queue_add(const struct hl_pool_change *change);

/* Takes out all changes that are there, and passes them to `apply`, oldest first. One thread at a time. */
void hl_pool_queue_drain(void (*apply)(const struct hl_pool_change *change));

#endif
