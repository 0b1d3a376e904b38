/* general.h: the hook that can serve any entry of a built-in allocator, by the entry's kind. Threads: any. */
#ifndef HL_BUILTIN_GENERAL_H
#define HL_BUILTIN_GENERAL_H

#include "builtin/entry.h"

struct hl_entry_result hl_builtin_general_hook(HL_ENTRY_PARAMETERS);

#endif
