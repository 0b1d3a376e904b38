/* clock.h: time since this process's recording began. It asks the vDSO directly, since a library that fakes
 * the time may call malloc. Threads: any. Signals: safe. */
#ifndef HL_BASE_CLOCK_H
#define HL_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

void hl_clock_start(void);
uint64_t hl_clock_ns(void);

/* Several times cheaper, and only good for noticing that time has passed: it changes every 1 to 10 ms. */
uint64_t hl_clock_coarse(void);

/* Switches to the coarse clock for good. It needs neither a system call nor the processor's counter. */
void hl_clock_use_coarse(void);
/* The coarse form of CLOCK_REALTIME or CLOCK_MONOTONIC. -EPERM if there is no vDSO. */
int hl_clock_read_coarse(clockid_t clock, struct timespec *now);

#endif
