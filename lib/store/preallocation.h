/* preallocation.h: gives back what a confined descendant took in advance and did not use: the end of its
 * profile, and an empty pool. It cannot do that itself, so it leaves its name in one of a row of marks. The
 * next one that looks for a mark tidies up after the first that has ended, and takes its place. So there are
 * only as many leftovers as there were processes at one time. Threads: one at a time. */
#ifndef HL_STORE_PREALLOCATION_H
#define HL_STORE_PREALLOCATION_H

/* Before a process with a profile is confined. Only its first call does anything. */
void hl_preallocation_register(void);

/* At exit, in the run's first process: tidies up after all that have ended. */
void hl_preallocation_reclaim(void);

#endif
