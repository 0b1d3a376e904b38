/* totals.h: which totals head a view, and their values. The text and the page only put them into words. */
#ifndef HL_MODEL_TOTALS_H
#define HL_MODEL_TOTALS_H

#include "report/model/view.h"

enum hl_total_id {
	HL_TOTAL_PEAK,
	HL_TOTAL_LIVE,
	HL_TOTAL_LIVE_BLOCKS,
	HL_TOTAL_SUPPRESSED,
	HL_TOTAL_ALLOCS,
	HL_TOTAL_FREES,
	HL_TOTAL_TEMPORARY,
	HL_TOTAL_ALLOCATED,
	HL_TOTAL_REQUESTED,
	HL_TOTAL_PAGES,
	HL_TOTAL_PEAK_RSS,
	HL_TOTAL_COUNT
};

struct hl_total {
	const char *key; /* in the page's data */
	bool is_bytes;
	bool is_shown;
	bool is_lower_bound;
	bool is_small; /* of an unknown peak: the heap never reached the 16 MiB that make an interim record */
	int64_t value, old; /* below 0 if unknown. `old` is that of the old view, in a difference */
};

struct hl_totals {
	struct hl_total of[HL_TOTAL_COUNT];
};

struct hl_totals hl_totals_of(const struct hl_view *view);

#endif
