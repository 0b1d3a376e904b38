/* demangle.h: function names as people read them. Results are to be freed. */
#ifndef HL_SYMBOLS_DEMANGLE_H
#define HL_SYMBOLS_DEMANGLE_H

#include <stdbool.h>

/* A C++ or Rust name in full, or NULL if the symbol is neither. */
char *hl_demangle(const char *symbol);

/* The symbol without its version, and without what compilers add to a copy or part of a function or
 * a coroutine. */
char *hl_symbol_base(const char *symbol);

/* Without return type, parameters and template arguments: "std::vector<>::push_back". */
char *hl_short_name(const char *function);

/* Where a C++ function's parameter list starts within its name. NULL for C, Fortran and Rust, which show
 * none. */
const char *hl_cxx_parameters(const char *function);

#endif
