/* snapshot.h: copies a profile to memory, without its reserved space. The copy is a valid profile even if
 * the process is running, and has the tables that this reader does not know, too. */
#ifndef HL_READ_SNAPSHOT_H
#define HL_READ_SNAPSHOT_H

#include "report/read/chunks.h"

struct hl_snapshot {
	struct hl_bytes image;
	bool peak_moved, frees_moved; /* while it was being copied */
};

/* Replaces what the snapshot holds. Free its image after a failure too. */
int hl_snapshot_take(const char *path, struct hl_snapshot *snapshot, struct hl_error *error);

#endif
