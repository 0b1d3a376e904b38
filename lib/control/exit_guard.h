/* exit_guard.h: keeps the program's exit status as it would be, while the exit waits for heapline. Natively
 * the process would be gone by then. So its other threads may use what destructors have freed, and a signal
 * such as that of an alarm may still come. Threads: the one that exits. */
#ifndef HL_CONTROL_EXIT_GUARD_H
#define HL_CONTROL_EXIT_GUARD_H

/* During `work`, a thread that faults or aborts is parked, and other signals are dropped. Keeps errno. */
void hl_exit_guard_run(void (*work)(void));

#endif
