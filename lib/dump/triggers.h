/* triggers.h: the dumps that time, bytes, counts and thresholds call for.
 *
 * They are checked at each tick (track/time/timeline.h), and the countdown is cut to the distance to the
 * nearest trigger. So the fast path knows nothing of them, and with one thread they fire at the very call.
 * Threads: any. */
#ifndef HL_DUMP_TRIGGERS_H
#define HL_DUMP_TRIGGERS_H

#include <stdint.h>

/* The key of a dump option that is set, or NULL. */
const char *hl_triggers_first_key(void);

/* For a new profile, once its timeline and its threads are reset. */
void hl_triggers_start(void);

/* For the watchdog: takes what is due, and returns the time at which to call again. */
uint64_t hl_triggers_look(void);

#endif
