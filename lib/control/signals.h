/* signals.h: the handler for dump:on-signal. The kernel has heapline's handler for good. The program sets and
 * reads an action of its own, which that handler carries out after the dump. Threads: any. Signals: safe. */
#ifndef HL_CONTROL_SIGNALS_H
#define HL_CONTROL_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Once the settings are read. Does nothing without the option. */
void hl_signals_install(void);

bool hl_signal_dumps(int number);

/* sigaction as the program is to see it, for a signal that dumps. */
int hl_signal_action(int number, const struct sigaction *action, struct sigaction *old);

/* exec keeps a signal ignored, but not one that is handled. The first returns whether the second has work. */
bool hl_signals_before_exec(void);
void hl_signals_after_exec(void);

/* Blocks all that a program can block, and returns the mask from before. */
uint64_t hl_signals_block(void);
void hl_signals_restore(uint64_t mask);

#endif
