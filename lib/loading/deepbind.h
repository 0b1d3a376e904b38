/* deepbind.h: libraries that were loaded with RTLD_DEEPBIND, which find glibc's functions before heapline's.
 *
 * Their references are pointed at the hooks, but only where the hook goes on to the very function that the
 * reference led to. So a library keeps a malloc of its own, or of one of its dependencies.
 * Threads: only inside dlopen, which holds the loader's lock. */
#ifndef HL_LOADING_DEEPBIND_H
#define HL_LOADING_DEEPBIND_H

#include "unwind/object.h"

/* Before the constructors of any binary. For one that is bound as usual, it only reads a few words. */
void hl_deepbind_examine(const struct hl_object *object);

#endif
