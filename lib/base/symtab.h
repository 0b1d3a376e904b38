/* symtab.h: the symbols of a loaded binary, from its file, which also has those that are not exported.
 * Threads: any. */
#ifndef HL_BASE_SYMTAB_H
#define HL_BASE_SYMTAB_H

#include "base/symbols.h"

struct hl_symtab {
	const char *image;
	size_t size;
};

/* False if the file cannot be read, or has other program headers than the loaded ones. After true, call
 * hl_symtab_close. hl_symtab_open opens the running program. */
bool hl_symtab_open_file(struct hl_symtab *table, const char *path, const ElfW(Phdr) * headers, size_t count);
bool hl_symtab_open(struct hl_symtab *table);
void hl_symtab_close(struct hl_symtab *table);

/* Calls `visit` for each symbol that the file defines, until that returns false. */
typedef bool hl_symtab_visitor(const ElfW(Sym) * symbol, const char *name, void *context);
void hl_symtab_visit(const struct hl_symtab *table, hl_symtab_visitor *visit, void *context);

/* These need the table of the running program. */
struct hl_symbol hl_symtab_find(const struct hl_symtab *table, const char *name);
bool hl_symtab_has_section(const struct hl_symtab *table, const char *name);

#endif
