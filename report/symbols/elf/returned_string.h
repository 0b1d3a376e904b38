/* returned_string.h: what a function returns, if all it does is return a constant string. Nothing is run:
 * it knows the few instructions that GCC and Clang emit for that on x86-64 and aarch64. */
#ifndef HL_SYMBOLS_ELF_RETURNED_STRING_H
#define HL_SYMBOLS_ELF_RETURNED_STRING_H

#include "report/symbols/elf/elf_file.h"

/* In libelf's memory. NULL for any other function, and for a NULL file. */
const char *hl_returned_string(Elf *elf, uint64_t function);

#endif
