/* growth.h: the sites whose memory grew over a stretch of the run. */
#ifndef HL_MODEL_GROWTH_H
#define HL_MODEL_GROWTH_H

#include "report/model/costs.h"

#include <stddef.h>

/* So that they can be ranked like any others, these sites have two costs: their live bytes at the end of the
 * stretch, and in this one's place the bytes that they gain in HL_RATE_SECONDS. */
#define HL_COST_RATE HL_COST_REQUESTED_BYTES
enum { HL_RATE_SECONDS = 1000 };

enum hl_trend_kind {
	HL_TREND_GROWING,
	HL_TREND_UNCLEAR, /* it rose late, but in too few steps to tell */
	HL_TREND_LEVELLED,
	HL_TREND_NONE,
};

struct hl_growth {
	uint64_t from_ns, to_ns;
	size_t points; /* too few tell nothing */
	/* Each has its mappings. But for the first, the rate is that of the time when they grew. */
	struct hl_details *sites[HL_TREND_NONE];
};

#endif
