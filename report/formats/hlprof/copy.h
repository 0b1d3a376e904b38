/* copy.h: copies a profile to memory, without its reserved space. The copy is a valid profile even if
 * the process is running, and has the tables that this reader does not know, too. */
#ifndef HL_FORMATS_HLPROF_COPY_H
#define HL_FORMATS_HLPROF_COPY_H

#include "report/formats/hlprof/chunks.h"

struct hl_profile_copy {
	struct hl_bytes image;
	bool peak_moved, frees_moved; /* while it was being copied */
};

/* Replaces what the snapshot holds. Free its image after a failure too. */
int hl_profile_copy_take(const char *path, struct hl_profile_copy *snapshot, struct hl_error *error);

#endif
