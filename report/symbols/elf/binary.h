/* binary.h: the names in one executable or library, from its DWARF or else its symbol table.
 *
 * Either may be in a separate debug file. A debuginfod server is asked only if DEBUGINFOD_URLS is set. */
#ifndef HL_SYMBOLS_ELF_BINARY_H
#define HL_SYMBOLS_ELF_BINARY_H

#include "report/model/names.h"
#include "report/symbols/search.h"

/* NULL, with the reason, unless a file of the recorded build is found. Names go into `strings`. */
struct hl_binary *hl_binary_open(const struct hl_module *module, const struct hl_search *search,
                                 struct hl_strings *strings, struct hl_error *error);
/* Takes NULL too. */
void hl_binary_close(struct hl_binary *binary);

/* Adds the name of an ELF address to `names`. Of too many inlined functions, the innermost are dropped. */
void hl_binary_look_up(struct hl_binary *binary, uint64_t address, struct hl_build_names *names);

/* An interned sentence on how to get better names, or NULL if those looked up so far lack nothing. */
const char *hl_binary_advice(struct hl_binary *binary);

/* The interned text that __lsan_default_suppressions returns. NULL if the binary exports that function, since
 * the library has then called it and recorded the text. */
const char *hl_binary_suppressions(struct hl_binary *binary);

#endif
