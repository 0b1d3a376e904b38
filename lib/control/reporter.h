/* reporter.h: has heapline-report write files beside a record. Threads: one at a time. */
#ifndef HL_CONTROL_REPORTER_H
#define HL_CONTROL_REPORTER_H

#include "control/subprocess.h"

/* At the start of an image, before the program can change its folder or its environment. */
void hl_reporter_prepare(void);

/* Bit N of `wanted` stands for hl_exports[N]. Signals must be blocked. The result's program is NULL if there
 * is no heapline-report. */
const struct hl_subprocess *hl_reporter_run(const char *record, unsigned wanted);

#endif
