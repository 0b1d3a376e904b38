/* call.h: what the hooks of malloc and mmap do for Python, before they record a call that asks for memory.
 * Threads: any. */
#ifndef HL_PYTHON_CALL_H
#define HL_PYTHON_CALL_H

#include "base/tls.h"
#include "python/interpreter.h"

/* Wraps Python's allocators, if the call shows that Python has started. It is defined in hooks/allocators.c,
 * and is the one way in which lib/hooks reaches up into that folder. */
void hl_python_hook_if_started(const struct hl_hook_frame *hook);

HL_INLINE void hl_python_hook_if_idle(const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(HL_ACQUIRE(hl_python.state) == HL_PYTHON_IDLE))
		hl_python_hook_if_started(hl_tls.python.hook ? hl_tls.python.hook : hook);
}

/* Notes whether malloc or realloc is providing the block that Python's allocator was asked for. Any other
 * block is for that allocator's own tables. */
HL_INLINE void hl_python_note_malloc(size_t requested)
{
	enum { MOST_GUARD_BYTES = 64 }; /* that Python's debug hooks add, in two domains */

	if (hl_tls.python.hook && requested - hl_tls.python.size <= MOST_GUARD_BYTES)
		hl_tls.python.source = HL_BLOCK_MALLOCED;
}

#endif
