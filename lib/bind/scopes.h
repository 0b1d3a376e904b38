/* scopes.h: where the loader looks for the names that a library uses.
 *
 * A *scope* is a list of binaries. The global one has the program and its libraries, and is normally searched
 * first. With RTLD_DEEPBIND, the library that was opened and all its dependencies come before it.
 * Threads: only inside dlopen, which holds the loader's lock. */
#ifndef HL_BIND_SCOPES_H
#define HL_BIND_SCOPES_H

#include "base/symbols.h"

/* glibc's struct r_scope_elem. */
struct hl_lookup_scope {
	const struct link_map *const *binaries;
	unsigned count;
};

/* The scope that is searched for this library before the global one. NULL if there is none, or if this
 * glibc's records are not understood. */
const struct hl_lookup_scope *hl_scope_before_global(const struct link_map *map);

/* The binary in the scope whose default definition the loader would bind a name to. `version` may be NULL.
 * NULL if no binary has the name, or if the loader may choose a definition that is kept for older callers. */
const struct link_map *hl_scope_find_definer(const struct hl_lookup_scope *scope, const char *name,
                                             const char *version);

#endif
