/* unrecorded.h: what becomes of a descendant that meets the floor of store/low_disk.h. It counts, and has no
 * files. Threads: one at a time. */
#ifndef HL_CONTROL_UNRECORDED_H
#define HL_CONTROL_UNRECORDED_H

#include <stdbool.h>

/* Takes this process's place away, and tells the report and, once for the run, stderr. */
void hl_unrecorded_begin(void);

/* In a forked child: true if its parent was such a process. It then is one too, since that parent has
 * prepared nothing for a sandbox. */
bool hl_unrecorded_inherit(void);

/* At the end of the first process: tells stderr, if those that met the floor had another one. */
void hl_unrecorded_finish(void);

#endif
