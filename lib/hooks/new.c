/* C++'s operators new and delete. When memory runs out, the operator that the hook hides takes over: it knows
 * the new handler, and how to throw. The exception passes through these frames. */
#include "hooks/fast.h"
#include "hooks/operators.h"

HL_INLINE void *allocate(size_t size, size_t alignment)
{
	size += !size;
	if (!alignment)
		return hl_real.malloc(size);
	/* The same request as the standard library makes, so that the block has the same size. */
	alignment = HL_MAX(alignment, sizeof(void *));
	if (__builtin_add_overflow(size, alignment - 1, &size))
		return NULL;
	return hl_real.aligned_alloc(alignment, size & -alignment);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define DEFINE_NEW(name, parameters, arguments, alignment) \
	HL_EXPORT void *name parameters; \
	void *name parameters \
	{ \
		void *block = hl_operator_is_direct(HL_OPERATOR##name) ? allocate(size, alignment) : NULL; \
		if (HL_UNLIKELY(!block)) { \
			void *(*hidden)parameters = hl_operator_next(HL_OPERATOR##name); \
			if (hidden && !hl_operator_bypasses_malloc(HL_OPERATOR##name)) \
				return hidden arguments; \
			block = hidden ? hidden arguments : allocate(size, alignment); \
		} \
		return hl_allocated(block, size, HL_HOOK_FRAME); \
	}

#define DEFINE_DELETE(name, parameters, arguments) \
	HL_EXPORT void name parameters; \
	void name parameters \
	{ \
		void(*hidden) parameters = hl_operator_is_direct(HL_OPERATOR##name) \
		                                   ? NULL \
		                                   : hl_operator_next(HL_OPERATOR##name); \
		if (HL_UNLIKELY(hidden)) \
			hidden arguments; \
		else \
			hl_release(block); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

HL_NEWS(DEFINE_NEW)
HL_DELETES(DEFINE_DELETE)
