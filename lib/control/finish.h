/* finish.h: the end of a process: its last record and its summary line. Keeps errno.
 * Threads: any. Signals: safe, as _exit is. A child of vfork does nothing here. */
#ifndef HL_CONTROL_FINISH_H
#define HL_CONTROL_FINISH_H

#include "common/format/record.h"

/* Call it when exit has begun. It copies the descriptors that heapline has yet to write to, since exit
 * handlers may close them. */
void hl_finish_expect(void);

/* `status` is as for exit. `may_flush` says that stdio is about to be flushed anyway, so the program's output
 * can come first. Counting ends here, even if other threads still run, so that the line, the record and the
 * profile agree. */
void hl_finish(int status, bool may_flush);

/* Brings the profile and the trace up to date, and returns the last record. For exec too. */
struct hl_record hl_finish_measure(void);

/* Whether the calling process records. False in a child of vfork, whose memory is its parent's. */
bool hl_is_recording_here(void);

#endif
