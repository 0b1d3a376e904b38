/* residency.h: what the resident set is made of, at its highest and at the latest sample.
 *
 * The allocator is not asked: its statistics take its locks, walk its lists, and count pages that it has
 * given back. Instead the kernel is asked which pages of each region (regions.h) are resident. The
 * allocator's resident bytes, less the live blocks and their headers, are its free space. Threads: hold
 * hl_timeline_lock. */
#ifndef HL_TRACK_TIME_RESIDENCY_H
#define HL_TRACK_TIME_RESIDENCY_H

#include "base/proc/usage.h"

enum hl_occasion {
	HL_IN_PASSING,
	HL_AT_SPIKE, /* RSS is about to fall */
	HL_AT_END,
};

/* For a new profile. */
void hl_residency_reset(void);

/* Takes a sample if that is worth its cost. `usage` has just been read. */
void hl_residency_consider(const struct hl_usage *usage, uint64_t now_ns, enum hl_occasion occasion);

#endif
