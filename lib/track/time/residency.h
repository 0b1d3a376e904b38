/* residency.h: what the resident set is made of, at its highest and at the latest sample.
 *
 * The allocator is not asked: its statistics take its locks, walk its lists, and count pages that it has
 * given back. Instead the kernel is asked which pages of each region (regions.h) are resident. The
 * allocator's resident bytes, less those of live blocks and their headers, are its free space. The pages that
 * are not resident are traced to their blocks (resident/absent.h), and the highest sample keeps the result
 * for each cell. Threads: hold hl_timeline_lock, unless a function says otherwise. */
#ifndef HL_TRACK_TIME_RESIDENCY_H
#define HL_TRACK_TIME_RESIDENCY_H

#include "base/proc/usage.h"
#include "track/thread.h"

enum hl_occasion {
	HL_IN_PASSING,
	HL_AT_SPIKE, /* RSS is about to fall */
	HL_AT_END,
};

/* For a new profile. */
void hl_residency_reset(void);

/* Takes a sample if that is worth its cost. `usage` has just been read. */
void hl_residency_consider(const struct hl_usage *usage, uint64_t now_ns, enum hl_occasion occasion);

/* Whether the kernel's peak of RSS has risen well above the highest sample. It says so once for each rise,
 * and limits its own cost. Ask it when memory is about to be released. Threads: any. */
bool hl_residency_has_new_peak(uint64_t now_ns);

/* The thread is about to free or reallocate a large heap block. Size 0 says that the last such call is over.
 * Threads: any. */
void hl_residency_note_release(const struct hl_thread *thread, size_t size);

#endif
