/* exit_guard.h: the program's other threads, while its exit waits for heapline. They would be gone by now,
 * and may trip over what its destructors have freed. Threads: the one that exits. */
#ifndef HL_CONTROL_EXIT_GUARD_H
#define HL_CONTROL_EXIT_GUARD_H

/* Between these two, a thread that faults or aborts is held, and does not end the process. */
void hl_exit_guard_begin(void);
void hl_exit_guard_end(void);

#endif
