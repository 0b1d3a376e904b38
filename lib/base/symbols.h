/* symbols.h: finds symbols in the loader's own tables. dlsym would wait for the loader's lock, call malloc,
 * and clear the program's dlerror. Safe while no other thread unloads a library. */
#ifndef HL_BASE_SYMBOLS_H
#define HL_BASE_SYMBOLS_H

#include "common/sys/compiler.h"

#include <link.h>
#include <stdbool.h>

struct hl_symbol {
	void *address; /* NULL if there is none */
	const struct link_map *object;
	size_t size;
};

/* The definition in one binary. */
struct hl_symbol hl_symbol_in(const struct link_map *object, const char *name);
/* The function that a library keeps for binaries that were linked against an earlier version, or NULL. */
void *hl_symbol_old_in(const struct link_map *object, const char *name);
/* The definition that the program uses. */
struct hl_symbol hl_symbol_first(const char *name);
/* The definition that heapline's own hides, as dlsym(RTLD_NEXT) would find it. */
struct hl_symbol hl_symbol_next(const char *name);

/* hl_symbol_next for a function, with its type, looked up at the first use. NULL if this glibc has none. */
#define HL_NEXT(name) \
	__extension__({ \
		static __typeof__(name) *found; \
		if (HL_UNLIKELY(!HL_LOAD(found))) \
			HL_STORE(found, hl_symbol_next(#name).address); \
		HL_LOAD(found); \
	})
/* Declares a variable `next` that holds HL_NEXT(name). */
#define HL_FIND_NEXT(name) __typeof__(&(name)) next = HL_NEXT(name)

const struct link_map *hl_symbol_own_object(void); /* libheapline.so */
const struct link_map *hl_symbol_glibc(void);

/* What a binary's dynamic section points to. A table that the binary lacks is NULL. */
struct hl_dynamic_tables {
	const ElfW(Sym) * symbols;
	const char *strings;
	const uint32_t *gnu_hash, *sysv_hash;
	const uint16_t *versions;
	const ElfW(Verneed) * needs;
	bool wants_old;    /* set it to find only versions that are not the default */
	bool wants_import; /* set it to find an import, among the few that are hashed, and no definition */
};

struct hl_dynamic_tables hl_dynamic_tables_of(const struct link_map *object);
/* The run-time address for a value in the binary's dynamic section. */
const void *hl_dynamic_address(const struct link_map *object, uintptr_t value);
/* The index in `symbols` of the name's definition, or 0. */
uint32_t hl_symbol_index(const struct hl_dynamic_tables *tables, const char *name);

#endif
