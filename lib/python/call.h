/* call.h: what the hooks of malloc and mmap do for Python, before they record a call that asks for memory.
 * Threads: any. */
#ifndef HL_PYTHON_CALL_H
#define HL_PYTHON_CALL_H

#include "base/tls.h"
#include "python/interpreter.h"

enum { HL_PYTHON_WITH_MIMALLOC = 0x030d0000 }; /* the first version that has it */

/* Wraps Python's allocators, if the call shows that Python has started. It and hl_python_maps_for_mimalloc
 * are defined in the folder hooks, and are the only ways in which lib/hooks reaches up into it. */
void hl_python_hook_if_started(const struct hl_hook_frame *hook);

/* Whether a call of mmap with these arguments is from Python's own mimalloc, whose blocks are counted. */
bool hl_python_maps_for_mimalloc(const struct hl_hook_frame *hook, const void *address, int flags);

/* Whether a call of munmap may be from it. It also unmaps outside any wrapper, as when a thread ends. */
HL_INLINE bool hl_python_may_unmap_for_mimalloc(const struct hl_hook_frame *hook)
{
	return hl_python_is_present() && hl_python.version >= HL_PYTHON_WITH_MIMALLOC &&
	       (hl_python.has_hooked_mimalloc || !hl_python.is_hooked) &&
	       hl_code_has_call(hl_python.code.whole, hook->return_address);
}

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
