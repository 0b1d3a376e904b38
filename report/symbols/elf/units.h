/* units.h: an index of one binary's DWARF, from addresses to functions.
 *
 * libdw's own lookups need .debug_aranges, which clang leaves out, and search a whole unit for each address.
 * Here a unit is walked once, when first needed, and a lookup is two binary searches. */
#ifndef HL_SYMBOLS_ELF_UNITS_H
#define HL_SYMBOLS_ELF_UNITS_H

#include "report/symbols/advice.h"
#include "report/symbols/elf/ranges.h"
#include "report/util/set.h"

#include <elfutils/libdw.h>

struct hl_units {
	struct hl_set units;          /* by their Dwarf_CU */
	struct hl_code_ranges ranges; /* of their code */
};

/* A file that the unit names, in the folder where it was compiled if that is known. To be freed. */
char *hl_unit_source_path(Dwarf_Die *unit, const char *file);

/* `dwarf` may be NULL. */
void hl_units_init(struct hl_units *units, Dwarf *dwarf);
void hl_units_free(struct hl_units *units);

/* The unit with code at the address. */
bool hl_units_find(struct hl_units *units, uint64_t address, Dwarf_Die *unit);
/* The innermost function at the address, inlined or not. */
bool hl_units_function_at(struct hl_units *units, Dwarf_Die *unit, uint64_t address, Dwarf_Die *function);
/* The function, class or namespace around a function or type. `parent` may be `die`. */
bool hl_units_parent(struct hl_units *units, Dwarf_Die *die, Dwarf_Die *parent);

/* With split DWARF, the binary has only a skeleton of each unit, and a .dwo or .dwp file has the rest. Sets
 * `whole` to the split unit if `unit` is a skeleton, and else to `unit`. `path` is the file that `unit` is
 * in. Returns false, and notes the defect, if the split unit cannot be read. */
bool hl_split_unit(Dwarf_Die *unit, const char *path, Dwarf_Die *whole, struct hl_defect *defect);

#endif
