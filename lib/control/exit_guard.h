/* exit_guard.h: keeps the program's other threads from crashing the process while its exit waits for
 * heapline. Natively they would be gone, so they may use what destructors have freed. Threads: the one that
 * exits. */
#ifndef HL_CONTROL_EXIT_GUARD_H
#define HL_CONTROL_EXIT_GUARD_H

/* Between these two calls, a thread that faults or aborts is parked, and does not end the process. */
void hl_exit_guard_begin(void);
void hl_exit_guard_end(void);

#endif
