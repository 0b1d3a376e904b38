/* lock.h: a lock that gives up rather than hang the program. Its holder may have been interrupted by the very
 * handler that now asks for it, stopped by a garbage collector, or taken out of heapline by longjmp.
 *
 * Lock order: start, finish, confine, keep, triggers, dumps, peak, timeline, pages, unseen, record, pools,
 * profile, children, destination, unwinder, regions, own memory. The lock of the thread list is never nested.
 * Only the pools and the regions are locked across fork: a child builds the rest of its state anew. */
#ifndef HL_BASE_LOCK_H
#define HL_BASE_LOCK_H

#include <stdbool.h>
#include <stdint.h>

struct hl_lock {
	uint32_t state;
	bool stuck; /* a waiter timed out on this holder, so others need not wait as well */
	const void *holder;
};

/* False if the caller already holds it, or after two seconds. */
__attribute__((warn_unused_result)) bool hl_lock(struct hl_lock *lock);
/* As hl_lock, with a time of the caller's choice. Giving up does not make other callers give up. */
__attribute__((warn_unused_result)) bool hl_lock_within(struct hl_lock *lock, uint32_t patience_ns);
/* A fork's patience. A garbage collector may fork while it has stopped the holder. */
enum { HL_FORK_PATIENCE_NS = 200000000 };
__attribute__((warn_unused_result)) bool hl_try_lock(struct hl_lock *lock);
void hl_unlock(struct hl_lock *lock);

/* Whether another thread holds it, and no waiter has timed out on it. */
bool hl_lock_would_wait(const struct hl_lock *lock);

/* For a signal handler: whether the code that it interrupted holds a lock, or is taking one. */
bool hl_locks_are_in_use(void);
/* The calling thread runs `work` when it next gives up its last lock, or calls hl_locks_run_deferred. */
void hl_locks_defer(void (*work)(void));
void hl_locks_run_deferred(void);
/* The calling thread has left heapline by longjmp, and will never release the locks that it held. */
void hl_locks_forget(void);

static inline bool hl_lock_is_held(const struct hl_lock *lock)
{
	return lock->state != 0;
}

#endif
