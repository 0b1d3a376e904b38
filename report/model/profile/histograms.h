/* histograms.h: how often each size was asked for, and what realloc made of which size. All zero is empty. */
#ifndef HL_MODEL_PROFILE_HISTOGRAMS_H
#define HL_MODEL_PROFILE_HISTOGRAMS_H

#include "common/format/profile.h"

#include <stdbool.h>

enum { HL_REALLOC_JUMPS = HL_SIZE_CLASSES * HL_SIZE_CLASSES };

struct hl_histograms {
	int64_t sizes[HL_SIZE_BUCKETS]; /* calls for each bucket of requested sizes */
	int64_t *reallocs; /* calls by old class * HL_SIZE_CLASSES + new class, of usable sizes; or NULL */
	bool lacks_sizes, lacks_reallocs; /* they were not recorded, or in a sum not by every process */
};

/* Frees the reallocs and zeroes the sizes. */
void hl_histograms_clear(struct hl_histograms *histograms);
/* The counts of reallocs, which are allocated when first needed. */
int64_t *hl_histograms_reallocs(struct hl_histograms *histograms);

void hl_histograms_add(struct hl_histograms *sum, const struct hl_histograms *part);
/* A histogram that either side lacks is left empty. */
void hl_histograms_subtract(struct hl_histograms *difference, const struct hl_histograms *old);

/* The smallest and the largest size of a class. */
static inline int64_t hl_size_class_first(uint32_t size_class)
{
	return size_class ? (int64_t)1 << size_class : 0;
}

static inline int64_t hl_size_class_last(uint32_t size_class)
{
	return size_class + 1 < HL_SIZE_CLASSES ? ((int64_t)2 << size_class) - 1 : INT64_MAX;
}

#endif
