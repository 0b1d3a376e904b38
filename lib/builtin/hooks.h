/* hooks.h: picks what runs in place of a built-in allocator's entry. The usual entries, which are like
 * malloc, calloc, realloc, operator new or free, have a hook for each fast path. The others get general.h's.
 * Threads: any. */
#ifndef HL_BUILTIN_HOOKS_H
#define HL_BUILTIN_HOOKS_H

#include "builtin/entry.h"

/* The entry has its kind, and its allocator is complete. */
void (*hl_builtin_prepare_hook(struct hl_hooked_entry *entry))(void);

#endif
