/* sample_filter.h: in a sampled profile, tells for nearly every block that it has no shadow entry, without a
 * look at that large table. It counts the entries in each page, and pages share counters. Threads: any.
 * Signals: safe. */
#ifndef HL_TRACK_SAMPLE_FILTER_H
#define HL_TRACK_SAMPLE_FILTER_H

#include "common/sys/compiler.h"

#include <stdbool.h>
#include <stdint.h>

enum { HL_SAMPLE_FILTER_SIZE = 1 << 14 };

extern HL_HIDDEN uint8_t hl_sample_filter[HL_SAMPLE_FILTER_SIZE];

/* glibc's arenas are alike in their low 26 bits, so higher ones are mixed in. */
HL_INLINE uint8_t *hl_sample_filter_counter(const void *block)
{
	return &hl_sample_filter[((uintptr_t)block >> 12 ^ (uintptr_t)block >> 20) % HL_SAMPLE_FILTER_SIZE];
}

HL_INLINE bool hl_sample_filter_may_hold(const void *block)
{
	return HL_LOAD(*hl_sample_filter_counter(block));
}

/* `step` is 1 before the block gets its entry, and -1 after it has lost it. A missing -1 only costs time. */
void hl_sample_filter_count(const void *block, int step);

#endif
