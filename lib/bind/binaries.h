/* binaries.h: walks of the loaded binaries that take no lock of the loader's, and are safe while another
 * thread unloads a library. Threads: any. */
#ifndef HL_BIND_BINARIES_H
#define HL_BIND_BINARIES_H

#include "base/symbols.h"

/* The binary after `previous` in the loader's list, or the program for NULL. Each entry is probed first, at
 * the cost of a system call. Returns NULL at the end, and where an unloading has broken the list. */
const struct link_map *hl_binaries_next(const struct link_map *previous);

/* These search only the binaries that were loaded with the program, which are never unloaded. */
struct hl_symbol hl_binaries_find_after(const struct link_map *object, const char *name);
bool hl_binaries_import(const char *name);

#endif
