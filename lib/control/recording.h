/* recording.h: sets up what a process records into: its record, its profile and the tables behind that. Warns
 * of settings that cannot be honoured. Threads: one at a time. */
#ifndef HL_CONTROL_RECORDING_H
#define HL_CONTROL_RECORDING_H

#include "base/mode.h"
#include "track/thread.h"

/* `inherited` is what the parent's heap held at fork, or all zero. Returns HL_MODE_PROFILE, or HL_MODE_COUNT
 * if there is no profile. */
enum hl_mode hl_recording_start(struct hl_counts inherited, bool may_have_profile);

/* At the end of the first process: warns that descendants lacked disk space, unless one of them has. */
void hl_recording_say_low_disk(void);

#endif
