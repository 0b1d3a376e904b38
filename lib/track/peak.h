/* peak.h: the heap's peak, without a counter that all threads write.
 *
 * The headroom between the heap and its peak is shared out: each thread has a limit, and below it tells
 * nobody of its allocations. Past the limit, the thread takes more from the spare headroom. When none is
 * left, it recounts: it takes back all unused headroom and adds up all threads. With several threads, 1/4096
 * of the peak is shared out as well, so the true peak is at most that much higher. With one thread, the peak
 * is exact.
 *
 * Each new peak starts a new epoch, by which cells know to save their figures at the peak. Threads: any. */
#ifndef HL_TRACK_PEAK_H
#define HL_TRACK_PEAK_H

#include "track/thread.h"

/* Two words that change in one store. */
typedef uint64_t hl_pair __attribute__((vector_size(16), may_alias));

extern HL_HIDDEN struct hl_peak {
	uint32_t epoch;
	bool is_frozen;
	int64_t bytes;
} hl_peak;

/* `on_growth` is called when the peak reaches `first_mark`, and then whenever it reaches the size that
 * `on_growth` last returned. */
void hl_peak_reset(bool has_cells, int64_t (*on_growth)(int64_t peak_bytes), int64_t first_mark);

/* Call it when the thread's live bytes have passed its limit. */
void hl_peak_exceeded(struct hl_thread *thread);

/* Adds up all threads now. */
void hl_peak_recount(void);

/* Stops all changes to cells until hl_peak_thaw, so that they add up to the threads' live bytes. */
__attribute__((warn_unused_result)) bool hl_peak_freeze(void);
void hl_peak_thaw(void);

/* An update changes a cell and the thread's live bytes, between a begin and an end, so that a new peak sees
 * both changes or neither. While the cells are frozen, hl_peak_try_update fails, and the thread must wait. */
HL_INLINE bool hl_peak_try_update(struct hl_thread *thread)
{
	HL_STORE_FIRST(thread->is_updating, true);
	if (HL_LIKELY(!HL_LOAD_AFTER(hl_peak.is_frozen)))
		return true;
	HL_STORE(thread->is_updating, false);
	return false;
}

void hl_peak_wait_to_update(struct hl_thread *thread);

HL_INLINE void hl_peak_begin_update(struct hl_thread *thread)
{
	if (!hl_peak_try_update(thread))
		hl_peak_wait_to_update(thread);
}

HL_INLINE void hl_peak_end_update(struct hl_thread *thread)
{
	HL_PUBLISH(thread->is_updating, false);
}

#endif
