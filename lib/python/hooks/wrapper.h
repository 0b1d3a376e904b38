/* wrapper.h: the steps that all wrappers of Python's allocators share. Threads: any. */
#ifndef HL_PYTHON_HOOKS_WRAPPER_H
#define HL_PYTHON_HOOKS_WRAPPER_H

#include "base/tls.h"
#include "python/interpreter.h"

/* Python's own functions. The wrappers keep their context, so a call that races with the wrapping gets a
 * function and a context that fit. */
extern HL_HIDDEN struct hl_python_allocator hl_wrapped[HL_DOMAIN_COUNT];

/* `hooks` has NULL for a free that stays. */
void hl_wrapper_install(enum hl_domain domain, struct hl_python_allocator hooks);

/* Leaves the call in TLS, for malloc's hook and for whatever takes its stack. */
HL_INLINE void hl_wrapper_begin(enum hl_domain domain, size_t size, const struct hl_hook_frame *hook)
{
	if (HL_UNLIKELY(!hl_tls.python.has_variables)) {
		hl_python.calls.running_state();
		hl_tls.python.has_variables = true;
	}
	hl_tls.python.size = size;
	hl_tls.python.domain = domain;
	hl_tls.python.source = HL_BLOCK_AWAITED;
	HL_KEEP_ORDER();
	hl_tls.python.hook = hook;
}

HL_INLINE void *hl_wrapper_end(void *block)
{
	HL_KEEP_ORDER();
	hl_tls.python.hook = NULL;
	return block;
}

/* Defines NAME_malloc and NAME_calloc. `end` records the block, and calls hl_wrapper_end. */
#define HL_WRAP_ALLOCS(name, domain, end) \
	static void *name##_malloc(void *context, size_t size) \
	{ \
		hl_wrapper_begin(domain, size, HL_HOOK_FRAME); \
		return end(hl_wrapped[domain].malloc(context, size), size, HL_HOOK_FRAME, domain); \
	} \
	static void *name##_calloc(void *context, size_t count, size_t size) \
	{ \
		hl_wrapper_begin(domain, (count) * (size), HL_HOOK_FRAME); \
		return end(hl_wrapped[domain].calloc(context, count, size), (count) * (size), HL_HOOK_FRAME, \
		           domain); \
	}

#endif
