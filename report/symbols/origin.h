/* origin.h: which package manager or build tool made a binary, since each needs other advice. */
#ifndef HL_SYMBOLS_ORIGIN_H
#define HL_SYMBOLS_ORIGIN_H

#include "report/symbols/advice.h"

struct hl_binary_origin {
	const char *package; /* such as "a Spack package"; NULL for a tool that the user builds with */
	const char
		*remedy; /* without a full stop, and without a slash, which conceal.h would take for a path */
};

/* Goes by the binary's path, the folders above it on this machine, and its sections. `elf` may be NULL.
 * Returns NULL if the origin is unknown, or has no remedy of its own for that defect. */
const struct hl_binary_origin *hl_binary_origin(const char *path, Elf *elf, enum hl_defect_kind defect);

#endif
