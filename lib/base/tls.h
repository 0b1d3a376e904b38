/* tls.h: all of the library's thread-local storage, which comes out of every thread's stack. */
#ifndef HL_BASE_TLS_H
#define HL_BASE_TLS_H

#include "common/sys/compiler.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The hook guard. An even value is the address of the thread's state, which is ready for use. An odd one
 * sends the hooks down the general path: it is one of these, or the frame address plus 1 of a hook that is at
 * work. */
enum {
	HL_GUARD_NEW = 1,       /* the thread has no state yet */
	HL_GUARD_UNCOUNTED = 3, /* calls are the allocator's or heapline's own */
	HL_GUARD_FORKING = 5,   /* between the fork handlers, so perhaps already in the child */
	HL_GUARD_OWN_FREE = 7,  /* the next free is of a block that glibc allocated for heapline */
	HL_GUARD_ENDING = 9,    /* the thread is ending, and glibc may have blocked all its signals */
	HL_GUARD_LAST = HL_GUARD_ENDING,
};

/* The call of one of Python's allocators that the thread is in. */
struct hl_python_call {
	const struct hl_hook_frame *hook; /* NULL outside one */
	size_t size;
	const char *state; /* the last Python thread state that this thread was seen to run */
	uint8_t domain;
	/* Where the block has come from, so far. */
	enum __attribute__((packed)) { HL_BLOCK_AWAITED, HL_BLOCK_MALLOCED, HL_BLOCK_POOLED } source;
	bool has_variables; /* the thread has used Python's thread-local variables */
};

/* Which calls of one kind of tap get a look: see hooks/taps/taps.c. */
struct hl_tap_gate {
	uint16_t period, skipped;
	int8_t countdown;
	uint8_t calls, eager_looks, phase;
};

struct hl_tap_state {
	size_t fill_bytes;     /* until the next look */
	uint64_t seen_callers; /* a bit for each hash of a recent caller */
	struct hl_tap_gate allocating, passing;
};

struct hl_tls {
	uintptr_t guard;
	struct hl_thread *thread;
	uintptr_t saved_guard;            /* what HL_GUARD_FORKING or HL_GUARD_OWN_FREE replaced */
	const struct hl_tag *tag_at_fork; /* until the child's thread has a state */
	uint32_t unstored_tags;           /* open tags inside the current one that could not be stored */
	bool is_switched;                 /* its recording is the opposite of what filter:enabled says */
	bool is_in_libunwind;
	/* Whether it is in a call of a built-in allocator: see builtin/general.c. */
	enum __attribute__((packed)) {
		HL_BUILT_IN_OUTSIDE,
		HL_BUILT_IN_INSIDE,
		HL_BUILT_IN_MAY_THROW
	} built_in_call;
	bool has_handled_bus;   /* this and the next are base/signals/masks.c's */
	uint64_t bus_hidden_in; /* the last mask that the program set, if SIGBUS was hidden from it; else 0 */
	struct hl_calls *calls; /* under enter-exit; unlike `thread`, they outlive a fork */
	struct hl_python_call python;
	struct hl_tap_state taps;
};

extern HL_HIDDEN __thread struct hl_tls hl_tls __attribute__((tls_model("initial-exec")));

/* False in a child that clone gave a block of zeros for its TLS, as Chromium does to call chroot. On x86-64,
 * even reading errno crashes there, so a hook must pass the call on untouched. */
HL_INLINE bool hl_has_tls(void)
{
#ifdef __x86_64__
	uintptr_t thread_pointer;

	__asm__ volatile("mov %%fs:0, %0" : "=r"(thread_pointer));
	return thread_pointer;
#else
	return true;
#endif
}

/* Returns what to give to hl_guard_restore. */
HL_INLINE uintptr_t hl_guard_set(uintptr_t guard)
{
	uintptr_t before = hl_tls.guard;

	hl_tls.guard = guard;
	HL_KEEP_ORDER();
	return before;
}

HL_INLINE void hl_guard_restore(uintptr_t guard)
{
	HL_KEEP_ORDER();
	hl_tls.guard = guard;
}

/* Ends what hl_guard_hold began. */
HL_INLINE void hl_guard_release(struct hl_thread *thread)
{
	hl_guard_restore((uintptr_t)thread);
}

/* Marks the thread's state as in use. False, with nothing held, if it is the thread's no longer: a signal
 * handler forked since the guard was read, and this is the child. */
HL_INLINE bool hl_guard_hold(struct hl_thread *thread, const void *frame)
{
	hl_guard_set((uintptr_t)frame + 1);
	if (HL_LIKELY(hl_tls.thread == thread))
		return true;
	hl_guard_restore(hl_tls.thread ? (uintptr_t)hl_tls.thread : HL_GUARD_NEW);
	return false;
}

#endif
