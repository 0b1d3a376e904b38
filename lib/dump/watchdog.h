/* watchdog.h: the thread that takes dumps while the program makes no call. It is not in hl_threads, takes no
 * signal, and does not keep the process alive. */
#ifndef HL_DUMP_WATCHDOG_H
#define HL_DUMP_WATCHDOG_H

/* Starts it if the settings ask for it and there is a profile. This takes glibc's locks, so an allocation
 * must not call it. Keeps errno. */
void hl_watchdog_start(void);

#endif
