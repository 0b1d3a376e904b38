/* templates.h: guesses from a binary's symbols which of its code a report will not blame: templates, the
 * standard libraries of C++ and Rust, and wrappers of malloc. Without optimisation, twenty such frames can
 * lie between malloc and the program's own line. Threads: hold hl_storage_lock and hl_frames_lock. */
#ifndef HL_TRACK_STACKS_TEMPLATES_H
#define HL_TRACK_STACKS_TEMPLATES_H

#include "common/format/profile.h"

#include <stdbool.h>

/* For a new profile. */
void hl_templates_reset(void);

/* For a native frame in a module that is loaded, as frames.h numbers it. The first call for a module reads
 * its file. It errs towards true, and is false if the file has no symbols. */
bool hl_templates_hold(struct hl_frame_entry frame);

#endif
