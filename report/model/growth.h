/* growth.h: the sites whose memory grew over a stretch of the run. */
#ifndef HL_MODEL_GROWTH_H
#define HL_MODEL_GROWTH_H

#include "report/model/costs.h"

#include <stddef.h>

/* So that they can be ranked like any others, these sites have two costs: their live bytes at the end of the
 * stretch, and in this one's place the bytes that they gain in HL_RATE_SECONDS. */
#define HL_COST_RATE HL_COST_REQUESTED_BYTES
enum { HL_RATE_SECONDS = 1000 };

/* In the order in which they are reported. */
enum hl_trend_kind {
	HL_TREND_GROWING,
	HL_TREND_FREED,   /* it kept growing until the process freed it on its way out */
	HL_TREND_UNCLEAR, /* it rose lately, but too seldom, too briefly or too unevenly to tell */
	HL_TREND_LEVELLED,
	HL_TREND_NONE,
};

struct hl_growth {
	uint64_t from_ns, to_ns;
	size_t points;        /* too few tell nothing */
	uint64_t rest_ns;     /* when the heap came to rest, if that was long before to_ns; else 0 */
	bool may_have_rested; /* to_ns is only when it was last seen: it was killed, or is out of sight */
	double unseen_bytes_per_s; /* if much memory is unseen and RSS beyond the heap keeps growing; else 0
	                            */
	struct hl_details *sites[HL_TREND_NONE]; /* each has its mappings */
};

/* Whether the sites of that kind are ranked by their rate, and not by what they hold. */
static inline bool hl_trend_has_rate(enum hl_trend_kind kind)
{
	return kind == HL_TREND_GROWING || kind == HL_TREND_FREED;
}

/* One word, for tables and for programs. */
static inline const char *hl_trend_name(enum hl_trend_kind kind)
{
	return hl_trend_has_rate(kind) ? "growing" : kind == HL_TREND_UNCLEAR ? "unclear" : "levelled";
}

#endif
