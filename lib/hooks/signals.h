/* signals.h: the hooks that keep a program's signal actions from replacing heapline's handlers. */
#ifndef HL_HOOKS_SIGNALS_H
#define HL_HOOKS_SIGNALS_H

/* Finds the real functions, which is not safe while another thread unloads a library. */
void hl_signal_hooks_prepare(void);

#endif
