/* clear.h: removes what an earlier run left under this run's name, and only files that heapline wrote.
 * The ranks of a job all call it at about the same time, with no lock: each removes only what cannot belong
 * to the job. No malloc. One thread at a time. */
#ifndef HL_COMMON_CLEAR_H
#define HL_COMMON_CLEAR_H

#include "common/run.h"

/* For the root, before it writes anything. */
void hl_clear_earlier_run(const struct hl_run *run, const struct hl_identity *self);

/* The trace and the files written at exit that lie beside a record which is being replaced. */
void hl_clear_companions(const char *record);

#endif
