/* symbols.h: finds symbols in the loader's own tables. dlsym would wait for the loader's lock, call malloc,
 * and clear the program's dlerror. Safe while no other thread unloads a library. */
#ifndef HL_BASE_SYMBOLS_H
#define HL_BASE_SYMBOLS_H

#include <link.h>
#include <stdbool.h>

struct hl_symbol {
	void *address; /* NULL if there is none */
	const struct link_map *object;
	size_t size;
};

/* One binary's own definition, and whether it leaves the name to another. */
struct hl_symbol hl_symbol_in(const struct link_map *object, const char *name);
bool hl_symbol_is_imported(const struct link_map *object, const char *name);

/* The version in which a binary imports the name, such as "GLIBC_2.2.5". NULL if it names none. */
const char *hl_symbol_imported_version(const struct link_map *object, const char *name);
/* The function that a library keeps for binaries that were linked against an earlier version, or NULL. */
void *hl_symbol_old_in(const struct link_map *object, const char *name);

/* The definition that the program uses, and the one that it would use after heapline's. */
struct hl_symbol hl_symbol_first(const char *name);
struct hl_symbol hl_symbol_next(const char *name);

/* libheapline.so itself. */
const struct link_map *hl_symbol_own_object(void);

/* Hides symbols that heapline exports from libraries that are loaded later. Best effort. */
void hl_symbols_withdraw(const char *const *names, size_t count);

#endif
