/* table.h: the functions in ELF symbol tables, by address. All zero is an empty table. */
#ifndef HL_SYMBOLS_ELF_TABLE_H
#define HL_SYMBOLS_ELF_TABLE_H

#include "report/symbols/elf/elf_file.h"
#include "report/symbols/elf/ranges.h"
#include "report/util/memory.h"

struct hl_symbol_table {
	HL_ARRAY(const char *) names; /* in libelf's memory */
	struct hl_code_ranges ranges;
	uint64_t suppressions; /* the address of __lsan_default_suppressions, or 0 */
	bool exports_suppressions;
};

/* Adds the file's table of the type SHT_SYMTAB or SHT_DYNSYM. Returns whether it has one. After the last
 * table, call hl_code_ranges_finish on the ranges. */
bool hl_symbol_table_add(struct hl_symbol_table *table, Elf *elf, uint32_t type);
void hl_symbol_table_free(struct hl_symbol_table *table);

/* The mangled name, or NULL. */
const char *hl_symbol_table_find(const struct hl_symbol_table *table, uint64_t address);

#endif
