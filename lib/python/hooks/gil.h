/* gil.h: learns when an extension releases the GIL and when it takes it back, for python/waits.h. It points
 * the extension's imports of those functions at wrappers. Python's own calls, as in time.sleep, are not seen.
 * Threads: any. Signals: not safe in a handler. */
#ifndef HL_PYTHON_HOOKS_GIL_H
#define HL_PYTHON_HOOKS_GIL_H

#include "unwind/object.h"

/* For when Python starts. Hooks the binaries that came with the program. */
void hl_gil_start(void);

/* For a binary that is being loaded. Does nothing before hl_gil_start. */
void hl_gil_examine(const struct hl_object *object);

#endif
