/* runtime_names.h: knows by their names the functions that only pass a request for memory on. A name is all
 * there is to go by in a binary without line numbers. Each function takes a demangled name in full. */
#ifndef HL_SYMBOLS_RUNTIME_NAMES_H
#define HL_SYMBOLS_RUNTIME_NAMES_H

#include <stdbool.h>

/* A function of the C, C++, OpenMP, Fortran or Rust runtime. */
bool hl_is_runtime_name(const char *function);

/* A wrapper of malloc. Those of common libraries are listed. For the others it reads the words of the name,
 * and in doubt says no. */
bool hl_is_wrapper_name(const char *function);
/* A wrapper that is surely an allocator, such as any operator new. All that it calls counts as part of it. */
bool hl_is_allocator_name(const char *function);

#endif
