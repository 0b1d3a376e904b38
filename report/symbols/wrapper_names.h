/* wrapper_names.h: knows by its name a function that only passes a request for memory on. Those of common
 * libraries are listed. For the others it reads the words of the name, and in doubt says no. */
#ifndef HL_SYMBOLS_WRAPPER_NAMES_H
#define HL_SYMBOLS_WRAPPER_NAMES_H

#include <stdbool.h>

/* Both take a demangled name in full. */
bool hl_is_wrapper_name(const char *function);
/* A wrapper that is surely an allocator, such as any operator new. All that it calls counts as part of it. */
bool hl_is_allocator_name(const char *function);

#endif
