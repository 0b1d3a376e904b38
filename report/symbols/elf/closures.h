/* closures.h: names Rust's inlined closures and async bodies. With debug = "line-tables-only", rustc calls
 * each just "{closure#0}", and does not say which function it belongs to. */
#ifndef HL_SYMBOLS_ELF_CLOSURES_H
#define HL_SYMBOLS_ELF_CLOSURES_H

#include "report/model/names.h"

/* Gives the frame a name such as "app::load::{closure#0}", if it has a bare one. Where that function cannot
 * be told, the name is "{closure#0} in CALLER". `caller` is the frame that it is inlined into, and
 * `with_types` that function's name in the DWARF, which has its type arguments. */
void hl_name_closure(struct hl_strings *strings, struct hl_source_line *frame,
                     const struct hl_source_line *caller, const char *with_types);

#endif
