/* hidden.h: strips the folder from paths that are stored or printed, if info:hidden is set. */
#ifndef HL_BASE_HIDDEN_H
#define HL_BASE_HIDDEN_H

/* `path`, or only its file name. Threads: any. Signals: safe. */
const char *hl_hidden_path(const char *path);

/* Also remembers the folder, in memory only, for a report at exit. Threads: one at a time. */
const char *hl_hidden_module_path(const char *path);

/* Steps through the remembered folders. Start with NULL. Returns NULL after the last. Threads: any. */
const char *hl_hidden_next_folder(const char *previous);

#endif
