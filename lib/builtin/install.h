/* install.h: hooks the allocators that are built into a binary: all entries of each, or none. The profile
 * lists what was found, and why it was left alone. The pages of such an allocator are still seen, as those of
 * any mapping. Threads: one at a time, as the loader's lock ensures. */
#ifndef HL_BUILTIN_INSTALL_H
#define HL_BUILTIN_INSTALL_H

#include "unwind/object.h"

/* For each binary, once it is relocated. Without `is_idle`, other threads may be running its code. */
void hl_builtin_examine(const struct hl_object *object, bool is_idle);

#endif
