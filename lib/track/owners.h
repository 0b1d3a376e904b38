/* owners.h: gives a thread its place in the profile. A thread takes over the cells of an ended thread of the
 * same name, so that short-lived threads do not grow the file. Threads: any. */
#ifndef HL_TRACK_OWNERS_H
#define HL_TRACK_OWNERS_H

#include "track/cells.h"

void hl_owners_reset(void);

/* Sets the calling thread's owner. False if there is no room for it in the profile. */
bool hl_owners_assign(struct hl_thread *thread);

#endif
