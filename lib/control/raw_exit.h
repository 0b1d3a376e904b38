/* raw_exit.h: programs that exit by a system call of their own, which passes no hook and runs no handler. */
#ifndef HL_CONTROL_RAW_EXIT_H
#define HL_CONTROL_RAW_EXIT_H

/* When a process starts to record. Tells the report if it is such a program, which Go's are. */
void hl_raw_exit_start(void);

#endif
