/* keep.h: keeps the symbols and DWARF of the binaries that a process loads, in the user's cache, so that the
 * report can name their functions after a rebuild. A binary that is there already costs two calls of stat.
 *
 * A copy can take seconds, so none is made inside malloc, where other threads would wait for it. Nothing here
 * fails or prints, and errno is kept. Threads: any. Signals: not safe in a handler. */
#ifndef HL_CONTROL_KEEP_H
#define HL_CONTROL_KEEP_H

#include <link.h>

/* At the start of an image that has a profile. Keeps the program and the libraries that came with it. */
void hl_keep_start(void);

/* For a library that the loader is initialising. */
void hl_keep_library(const struct link_map *map);
/* For all libraries that were loaded since the start. The process must have one thread, or one could be
 * unloaded. */
void hl_keep_later_libraries(void);

/* Before the process changes its root, after which the cache's path would lead elsewhere. */
void hl_keep_stop(void);

#endif
