/* binary.h: the names in one executable or library, from its DWARF or else its symbol table.
 *
 * Either may be in a separate debug file. A debuginfod server is asked only if DEBUGINFOD_URLS is set. */
#ifndef HL_SYMBOLS_ELF_BINARY_H
#define HL_SYMBOLS_ELF_BINARY_H

#include "report/model/recording.h"
#include "report/model/stacks.h"
#include "report/symbols/search.h"

struct hl_frame_list {
	struct hl_frame *items;
	size_t count, capacity;
};

/* NULL, with the reason, unless a file of the recorded build is found. Names go into `strings`. */
struct hl_binary *hl_binary_open(const struct hl_module *module, const struct hl_search *search,
                                 struct hl_strings *strings, struct hl_error *error);
/* Takes NULL too. */
void hl_binary_close(struct hl_binary *binary);

/* Adds at least one frame for an ELF address, innermost first, with function, file, line and inlined set. */
void hl_binary_look_up(struct hl_binary *binary, uint64_t address, struct hl_frame_list *frames);

/* A sentence on how to get better names, or NULL if those looked up so far were as good as can be. Interned.
 */
const char *hl_binary_advice(struct hl_binary *binary);

/* What its __lsan_default_suppressions returns. Interned. NULL if that is exported, and so was recorded. */
const char *hl_binary_suppressions(struct hl_binary *binary);

#endif
