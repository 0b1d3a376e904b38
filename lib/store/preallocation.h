/* preallocation.h: reclaims the disk space that a sandboxed descendant reserved and did not use: the end of
 * its profile, and an empty pool. The descendant cannot do that itself, so it leaves its name in a numbered
 * marker file. The next descendant reclaims the space of the first such process that has ended, and reuses
 * its marker. So no more is left reserved than the processes had at one time. Threads: one at a time. */
#ifndef HL_STORE_PREALLOCATION_H
#define HL_STORE_PREALLOCATION_H

/* Before a process with a profile is confined. Only its first call does anything. */
void hl_preallocation_register(void);

/* At exit, in the run's root: reclaims the space of all registered processes that have ended. */
void hl_preallocation_reclaim(void);

#endif
