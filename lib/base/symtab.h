/* symtab.h: the symbols that the running program does not export, from its file. Threads: any. */
#ifndef HL_BASE_SYMTAB_H
#define HL_BASE_SYMTAB_H

#include "base/symbols.h"

struct hl_symtab {
	const char *image;
	size_t size;
};

/* False if the file cannot be read. Otherwise close it again. */
bool hl_symtab_open(struct hl_symtab *table);
void hl_symtab_close(struct hl_symtab *table);

struct hl_symbol hl_symtab_find(const struct hl_symtab *table, const char *name);
bool hl_symtab_has_section(const struct hl_symtab *table, const char *name);

#endif
