/* python.h: the hooks that go into a running CPython, through its own interface for them. */
#ifndef HL_HOOKS_PYTHON_H
#define HL_HOOKS_PYTHON_H

#include "base/tls.h"
#include "python/interpreter.h"

void hl_python_hook_if_started(const struct hl_hook_frame *hook);

/* For each call on the general path that asks for memory, before it is recorded. */
HL_INLINE void hl_python_attend(const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(HL_ACQUIRE(hl_python.state) == HL_PYTHON_IDLE))
		hl_python_hook_if_started(hl_tls.python.hook ? hl_tls.python.hook : hook);
}

/* Likewise for malloc and realloc. It notes whether this is the block that Python's allocator was asked for.
 */
HL_INLINE void hl_python_note_malloc(size_t requested)
{
	enum { MOST_GUARD_BYTES = 64 }; /* of Python's debug hooks, in two domains */

	if (hl_tls.python.hook && requested - hl_tls.python.size <= MOST_GUARD_BYTES)
		hl_tls.python.source = HL_BLOCK_MALLOCED;
}

#endif
