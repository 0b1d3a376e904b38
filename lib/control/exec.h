/* exec.h: finishes or removes this image's files before exec replaces it, and undoes that if exec fails.
 * Keeps errno. Threads: any. Signals: safe. A child of vfork does nothing here. */
#ifndef HL_CONTROL_EXEC_H
#define HL_CONTROL_EXEC_H

#include <stdbool.h>

/* `path` is the file to be run, or NULL if that is not known. Returns whether hl_exec_undo has work to do. */
bool hl_exec_prepare(const char *path);
void hl_exec_undo(void);

#endif
