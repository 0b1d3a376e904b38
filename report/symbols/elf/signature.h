/* signature.h: the full name of a function in DWARF.
 *
 * Mostly that is its mangled name, demangled. GCC records none for C++ functions that are static, local or in
 * an unnamed namespace, so there the name is put together from the scopes and the parameters' types. */
#ifndef HL_SYMBOLS_ELF_SIGNATURE_H
#define HL_SYMBOLS_ELF_SIGNATURE_H

#include "report/model/names.h"
#include "report/symbols/elf/units.h"

/* To be freed. NULL if it has no mangled name. */
char *hl_signature_demangled(Dwarf_Die *function);
/* To be freed. NULL if it has no name. For C and extern "C" it is the plain name. */
char *hl_signature_composed(struct hl_units *units, Dwarf_Die *function, bool is_cxx);

/* The original of an inlined or cloned function, by DW_AT_abstract_origin; else the function itself. */
Dwarf_Die hl_die_origin(Dwarf_Die *function);

/* With debug = "line-tables-only", rustc calls an inlined closure or async body just "{closure#0}". This
 * gives such a frame a name like "app::load::{closure#0}". Where the enclosing function cannot be told, the
 * name is "{closure#0} in CALLER". `caller` is the frame that it is inlined into, and `with_types` that
 * function's name in the DWARF, which has its type arguments. */
void hl_name_closure(struct hl_strings *strings, struct hl_source_line *frame,
                     const struct hl_source_line *caller, const char *with_types);

#endif
