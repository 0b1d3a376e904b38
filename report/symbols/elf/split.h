/* split.h: split DWARF: the binary has a skeleton of each unit, and a .dwo or .dwp file has the rest. */
#ifndef HL_SYMBOLS_ELF_SPLIT_H
#define HL_SYMBOLS_ELF_SPLIT_H

#include "report/symbols/advice.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Sets `whole` to the split unit if `unit` is a skeleton, and else to `unit`. `path` is the file that `unit`
 * is in. Returns false, and notes the defect, if the split unit cannot be read. */
bool hl_split_unit(Dwarf_Die *unit, const char *path, Dwarf_Die *whole, struct hl_defect *defect);

#endif
