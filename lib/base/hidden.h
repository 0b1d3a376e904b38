/* hidden.h: paths as they may be written. Under info:hidden, that is without their folder. */
#ifndef HL_BASE_HIDDEN_H
#define HL_BASE_HIDDEN_H

/* `path`, or its end. Threads: any. Signals: safe. */
const char *hl_hidden_path(const char *path);

/* The same, and remembers the folder, in memory only, for a report at exit. The caller serialises its calls.
 */
const char *hl_hidden_module_path(const char *path);

/* Those folders. Start with NULL, which also comes after the last one. Threads: any. */
const char *hl_hidden_next_folder(const char *previous);

#endif
