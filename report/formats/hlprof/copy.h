/* copy.h: copies a profile to memory, without its reserved space. The copy is a valid profile even if
 * the process is running, and has the tables that this reader does not know, too. */
#ifndef HL_FORMATS_HLPROF_COPY_H
#define HL_FORMATS_HLPROF_COPY_H

#include "report/formats/hlprof/chunks.h"

struct hl_profile_copy {
	struct hl_bytes image;
	bool peak_moved, frees_moved; /* while it was being copied */
};

/* Replaces what `copy` holds. Free its image after a failure too. */
int hl_profile_copy_take(const char *path, struct hl_profile_copy *copy, struct hl_error *error);

/* Masks the secrets in the copy's command line, and erases what is left of earlier ones. `is_running` is for
 * a copy that was just taken of a running process. A damaged copy is left as it is. */
void hl_command_line_clean(struct hl_bytes *image, bool is_running);

#endif
