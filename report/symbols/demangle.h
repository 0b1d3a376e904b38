/* demangle.h: function names as people read them. Results are to be freed. */
#ifndef HL_SYMBOLS_DEMANGLE_H
#define HL_SYMBOLS_DEMANGLE_H

/* The full C++ or Rust name of hl_symbol_base(symbol), or NULL if it is mangled as neither. */
char *hl_demangle(const char *symbol);

/* The symbol without its version, and without what compilers add to a copy or part of a function or
 * a coroutine. */
char *hl_symbol_base(const char *symbol);

/* Without return type, parameters and template arguments: "std::vector<>::push_back". */
char *hl_short_name(const char *function);

/* The parameter list within a C++ function's name. NULL for C, Fortran and Rust, which show none. */
const char *hl_cxx_parameters(const char *function);

#endif
