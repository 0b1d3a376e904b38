/* imports.h: how the loader binds names: what a binary imports, and which exports it gets to see.
 * Safe while no other thread unloads a library. */
#ifndef HL_BIND_IMPORTS_H
#define HL_BIND_IMPORTS_H

#include "base/symbols.h"

/* An entry of the binary's dynamic section, or 0. */
uintptr_t hl_dynamic_value(const struct link_map *object, ElfW(Sxword) tag);

/* Whether the binary uses the name and leaves its definition to another binary. */
bool hl_is_imported(const struct link_map *object, const char *name);
/* The version in which a binary imports the name, such as "GLIBC_2.2.5". NULL if it asks for none. */
const char *hl_imported_version(const struct link_map *object, const char *name);
/* The version of an import or a definition, by its index in the dynamic symbol table. NULL for none. */
const char *hl_version_of_symbol(const struct link_map *object, uint32_t index);

/* Makes these exports of a binary undefined, so that libraries that are loaded later bind to other
 * definitions. `header` is the binary's loaded ELF header. Best effort. */
void hl_withdraw_exports(const struct link_map *object, const ElfW(Ehdr) * header, const char *const *names,
                         size_t count);

#endif
