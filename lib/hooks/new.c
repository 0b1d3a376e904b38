/* C++'s operators new and delete. When memory runs out, the hidden operator takes over: it knows the new
 * handler, and how to throw. The exception passes through these frames. */
#include "hooks/events.h"
#include "hooks/operators.h"

HL_INLINE void *allocate(size_t size, size_t alignment)
{
	void *block = NULL;

	size += !size;
	if (!alignment)
		return hl_real.malloc(size);
	return hl_real.posix_memalign(&block, HL_MAX(alignment, sizeof block), size) == 0 ? block : NULL;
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
