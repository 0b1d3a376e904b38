/* bounds.h: which stack addresses are safe to read. Wrong unwind rules and junk in the frame pointer can
 * point anywhere. Threads: each has its own bounds. Signals: safe. */
#ifndef HL_UNWIND_BOUNDS_H
#define HL_UNWIND_BOUNDS_H

#include <stdbool.h>
#include <stdint.h>

struct hl_stack_bounds {
	uintptr_t low, high; /* the part of the thread's own stack that it was seen to use */
	uintptr_t limit;     /* its stack cannot grow below this */
	uintptr_t size;      /* of the whole stack; 0 if it is unlimited */
	uintptr_t page;      /* a page outside the bounds that this walk has found readable */
};

/* For the calling thread. */
void hl_bounds_init(struct hl_stack_bounds *bounds);

/* Starts a walk from `sp`, and says whether that is on the thread's own stack. Any other, a coroutine's or a
 * signal handler's, may be unmapped at any time, so nothing is kept about it. */
bool hl_bounds_enter(struct hl_stack_bounds *bounds, uintptr_t sp);

/* Notes `sp`, and says whether it is the deepest yet on the thread's own stack. */
bool hl_bounds_deepen(struct hl_stack_bounds *bounds, uintptr_t sp);

/* Outside the bounds, it asks the kernel first. False if the word cannot be read. */
bool hl_bounds_read(struct hl_stack_bounds *bounds, uintptr_t address, uintptr_t *word);

static inline bool hl_bounds_contain(const struct hl_stack_bounds *bounds, uintptr_t address)
{
	return address - bounds->low < bounds->high - bounds->low;
}

static inline bool hl_bounds_is_deeper(const struct hl_stack_bounds *bounds, uintptr_t sp)
{
	return sp < bounds->low && sp >= bounds->limit;
}

#endif
