/* runtime_names.h: knows the functions of the C, C++, OpenMP, Fortran and Rust runtimes by their names. That
 * is all there is to go by where a runtime is compiled or linked into a binary without line numbers. */
#ifndef HL_SYMBOLS_RUNTIME_NAMES_H
#define HL_SYMBOLS_RUNTIME_NAMES_H

#include <stdbool.h>

/* Takes a demangled name in full. */
bool hl_is_runtime_name(const char *function);

#endif
