/* go_exit.h: Go programs, which exit by a system call of their own that passes no hook and runs no handler.
 *
 * On x86-64, the runtime's function that makes that call is pointed at hl_finish, if its code is exactly the
 * known one. Otherwise the profile says that such an exit would look like a kill. */
#ifndef HL_CONTROL_GO_EXIT_H
#define HL_CONTROL_GO_EXIT_H

/* When a process starts to record: before main, or in a forked child. */
void hl_go_exit_start(void);

#endif
