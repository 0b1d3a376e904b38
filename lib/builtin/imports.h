/* imports.h: hooks the allocator behind malloc where its code cannot be patched, through the imports of its
 * callers. malloc is hooked in any case, so without this a block that sdallocx frees would look leaked.
 * Threads: one at a time. Others may be calling the allocator. */
#ifndef HL_BUILTIN_IMPORTS_H
#define HL_BUILTIN_IMPORTS_H

#include "builtin/entry.h"
#include "unwind/object.h"

/* `library` came with the program. Each entry's `original` is its function there, and the entries last. */
void hl_builtin_imports_start(const struct link_map *library, const struct hl_hooked_entry *entries,
                              size_t count);

/* For each binary, once it is relocated. Does nothing unless hl_builtin_imports_start was called. */
void hl_builtin_imports_redirect(const struct hl_object *object);

#endif
