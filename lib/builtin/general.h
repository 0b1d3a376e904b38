/* general.h: the hook that can serve any entry of a built-in allocator, by the entry's kind. Threads: any. */
#ifndef HL_BUILTIN_GENERAL_H
#define HL_BUILTIN_GENERAL_H

#include "builtin/entry.h"

struct hl_entry_result hl_builtin_general_hook(HL_ENTRY_PARAMETERS);

/* What that hook does, given its six arguments. */
struct hl_entry_result hl_builtin_call(const struct hl_hooked_entry *entry, const uintptr_t *arguments,
                                       const struct hl_hook_frame *hook);

#endif
