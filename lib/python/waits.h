/* waits.h: tells a worker, which is a thread without Python frames, which line of Python it is working for.
 *
 * A wait lasts while an extension has released the GIL. At its start, the waiting thread notes the extension,
 * and the numbers of its own Python frames. So a worker reads no object of Python's, and neither thread ever
 * waits for the other: the worker copies the numbers, and then checks that the wait is still the same.
 *
 * A worker's pool is the binary of its outermost frame outside the C and C++ runtime. A wait is related to it
 * if the extension is that binary or needs it. A worker is charged to a Python stack if all related waits are
 * at that stack. Inner frames do not count, since unrelated threads share libraries such as zlib.
 *
 * Threads: each changes its own struct hl_waiter or struct hl_worker, with its hook guard held. */
#ifndef HL_PYTHON_WAITS_H
#define HL_PYTHON_WAITS_H

#include "python/merge.h"
#include "python/needs.h"

/* The waits of one thread. They nest where an extension calls back into Python. */
struct hl_waiter;

/* What a worker last found. It holds until a wait begins or ends. */
struct hl_worker {
	uint64_t changes;
	const struct hl_needs *pool;
	const struct hl_wait *wait; /* NULL if none is related, or if the related ones differ */
	uint64_t serial;            /* the wait's */
	uint64_t hash;              /* of its Python stack; 0 without a wait */
};

extern HL_HIDDEN struct hl_waits {
	uint64_t changes; /* counts the beginnings and ends of waits */
	struct hl_waiter *first;
} hl_waits;

/* Whether any thread has ever waited. */
HL_INLINE bool hl_waits_have_begun(void)
{
	return HL_LOAD(hl_waits.first);
}

/* For a new profile, which has no threads yet. */
void hl_waits_reset(void);

/* NULL for lack of memory. It is never freed, and passes to another thread with the thread's state. */
struct hl_waiter *hl_waits_add_waiter(void);

/* The thread is about to release the GIL. `frame` is its innermost Python frame, and may be NULL. */
void hl_waits_begin(struct hl_waiter *waiter, const char *frame, const struct hl_hook_frame *hook);
void hl_waits_end(struct hl_waiter *waiter);
void hl_waits_end_all(struct hl_waiter *waiter);

/* The call that returns to `call` has taken the GIL, perhaps for good. So the wait pauses until the GIL is
 * released at the same instruction of `frame`. Once that has happened, the same call pauses it no more. */
void hl_waits_interrupt(struct hl_waiter *waiter, const char *frame, uintptr_t call);

/* If the wait is that of the binary at `caller`, it passes to the binary of the function that is called. */
void hl_waits_pass_on(struct hl_waiter *waiter, uintptr_t caller, uintptr_t function);

/* The slow part of hl_worker_update. */
void hl_worker_search(struct hl_worker *worker);

/* Brings the worker's wait up to date, for the pool of its last stack. */
HL_INLINE void hl_worker_update(struct hl_worker *worker)
{
	if (HL_UNLIKELY(worker->changes != HL_ACQUIRE(hl_waits.changes)))
		hl_worker_search(worker);
}

/* Finds the pool and the wait for a native stack, given by its innermost level. False if it has no wait. */
bool hl_worker_find_wait(struct hl_worker *worker, const struct hl_level *native);

/* Adds HL_WORKER_FRAME and the wait's Python frames. False if the wait has ended, and the worker then has
 * none. */
bool hl_worker_merge_wait(struct hl_worker *worker, struct hl_stack_merge *merge);

#endif
