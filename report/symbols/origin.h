/* origin.h: what installed or built a binary, since each has its own way to better names. */
#ifndef HL_SYMBOLS_ORIGIN_H
#define HL_SYMBOLS_ORIGIN_H

#include "report/symbols/advice.h"

struct hl_binary_origin {
	const char *package; /* such as "a Spack package"; NULL for a tool that the user builds with */
	const char *remedy;  /* with no full stop and no slash */
};

/* By the binary's path, the folders around it on this machine, and its sections. `elf` may be NULL. Returns
 * NULL if the origin is unknown, or has no remedy of its own for that lack. */
const struct hl_binary_origin *hl_binary_origin(const char *path, Elf *elf, enum hl_lack_kind lack);

#endif
