/* depths.h: each thread's deepest stack use. */
#ifndef HL_TRACK_DEPTHS_H
#define HL_TRACK_DEPTHS_H

#include "track/thread.h"

/* For a new profile. */
void hl_depths_reset(void);

/* The most that this thread has used, in bytes; 0 if that is not kept. */
uint64_t hl_depths_bytes(const struct hl_thread *thread);

#endif
