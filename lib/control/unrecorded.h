/* unrecorded.h: a descendant that starts when the disk is nearly full (store/low_disk.h) counts its calls,
 * but writes no files. Threads: one at a time. */
#ifndef HL_CONTROL_UNRECORDED_H
#define HL_CONTROL_UNRECORDED_H

#include <stdbool.h>

/* Drops this process's destination, leaves a mark for the report, and warns once for the run. */
void hl_unrecorded_begin(void);

/* In a forked child: true if its parent was unrecorded. The child then is too, since that parent has prepared
 * nothing for a sandbox. */
bool hl_unrecorded_inherit(void);

/* At the end of the first process: prints the warning, if the unrecorded descendants had another stderr. */
void hl_unrecorded_finish(void);

#endif
