/* peak.h: the highest the heap has been, without a counter that all threads write.
 *
 * The room between the heap and its peak is shared out: each thread has a limit, and is left alone below it.
 * Past it, the thread takes more room from a pool. When that is empty, it takes back everyone's unused room
 * and adds up all threads. With several threads, 1/4096 of the peak is shared out as well, so the true peak
 * is at most that much higher. One thread gets no such slack, and its peak is exact.
 *
 * Each new peak has a new epoch, by which cells keep their figures at the peak. Threads: any. */
#ifndef HL_TRACK_PEAK_H
#define HL_TRACK_PEAK_H

#include "track/thread.h"

extern HL_HIDDEN struct hl_peak {
	uint32_t epoch;
	int64_t bytes;
} hl_peak;

/* `on_growth` is called whenever the peak reaches what it last returned, at first `first_mark`. */
void hl_peak_reset(int64_t (*on_growth)(int64_t peak_bytes), int64_t first_mark);

/* The thread's live bytes have passed its limit. */
void hl_peak_exceeded(struct hl_thread *thread);

/* Adds up all threads now. */
void hl_peak_recount(void);

#endif
