/* next.h: the definition that a hook hides, looked up at the first call. Threads: any. Signals: safe. */
#ifndef HL_HOOKS_NEXT_H
#define HL_HOOKS_NEXT_H

#include "base/compiler.h"
#include "base/symbols.h"

/* NULL if this glibc has no such function. */
#define HL_NEXT(name) \
	__extension__({ \
		static __typeof__(name) *found; \
		if (HL_UNLIKELY(!HL_LOAD(found))) \
			HL_STORE(found, hl_symbol_next(#name).address); \
		HL_LOAD(found); \
	})

/* The same, as a variable `next`. */
#define HL_FIND_NEXT(name) __typeof__(&(name)) next = HL_NEXT(name)

#endif
