/* split.h: split DWARF, where a binary keeps a skeleton of each unit and the rest is in a .dwo or .dwp file.
 */
#ifndef HL_SYMBOLS_ELF_SPLIT_H
#define HL_SYMBOLS_ELF_SPLIT_H

#include "report/symbols/advice.h"

#include <elfutils/libdw.h>
#include <stdbool.h>

/* Gives the unit that has the functions of `unit`, which is in the file at `path`. Unless that is a skeleton,
 * it is the same one. Returns false, and notes why, if the rest of a skeleton cannot be had. */
bool hl_split_unit(Dwarf_Die *unit, const char *path, Dwarf_Die *whole, struct hl_lack *lack);

#endif
