/* smaps.h: how much of the private resident memory is stacks and globals. It reads /proc/self/smaps, which
 * makes the kernel walk all page tables, so ask seldom. Threads: one at a time. */
#ifndef HL_BASE_PROC_SMAPS_H
#define HL_BASE_PROC_SMAPS_H

#include <stdint.h>

/* -1 if the file cannot be read. It sets *work_ns to an estimate of the time taken. */
int64_t hl_smaps_stacks_and_globals(uint64_t *work_ns);

#endif
