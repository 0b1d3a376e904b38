/* namer.h: finds the best name for each address of a module, from its binary, the name cache or a pack.
 *
 * A binary that is there is always read, so that a stale cache can hide nothing, and the cache keeps the
 * better of the two names. A pack's modules get the pack's names and never touch the cache. Their binaries
 * are looked for only with --sysroot or --debug-dir. */
#ifndef HL_SYMBOLS_NAMER_H
#define HL_SYMBOLS_NAMER_H

#include "report/model/names.h"
#include "report/symbols/search.h"

/* Both arguments must outlive the result. */
struct hl_namer *hl_namer_new(struct hl_strings *strings, const struct hl_search *search);
void hl_namer_free(struct hl_namer *namer);

/* Fills `ids`, one for each module of the recording. It fails only for a pack whose names cannot be read. */
int hl_namer_add_modules(struct hl_namer *namer, const struct hl_recording *recording, uint32_t *ids,
                         struct hl_error *error);

struct hl_module_names {
	const struct hl_build_names *build; /* valid until the next call */
	struct hl_copy_notes copy;
};

/* Looks up the addresses that were not looked up before. Some may be left without a name. */
struct hl_module_names hl_namer_look_up(struct hl_namer *namer, uint32_t module, const uint64_t *addresses,
                                        size_t count);
/* Looks them up only to fill the cache: the binary is not opened if the cache has full names for all. */
void hl_namer_remember(struct hl_namer *namer, uint32_t module, const uint64_t *addresses, size_t count);

bool hl_namer_can_remember(struct hl_namer *namer);
/* Writes what is new to the cache. */
void hl_namer_save(struct hl_namer *namer);

#endif
