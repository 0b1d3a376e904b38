/* bystanders.h: the program's other threads, while its exit waits for heapline. They would be gone by now,
 * and may trip over what its destructors have freed. Threads: the one that exits. */
#ifndef HL_CONTROL_BYSTANDERS_H
#define HL_CONTROL_BYSTANDERS_H

/* Between these two, a thread that faults or aborts is held, and does not end the process. */
void hl_bystanders_guard(void);
void hl_bystanders_release(void);

#endif
