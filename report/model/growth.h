/* growth.h: the sites whose memory grew over a window of the run. */
#ifndef HL_MODEL_GROWTH_H
#define HL_MODEL_GROWTH_H

#include "report/model/site_table.h"

/* Sites with the bytes that each gains in some period. */
struct hl_growth_table {
	struct hl_site_table *sites; /* NULL if the space was not looked at */
	HL_ARRAY(int64_t) gains;     /* by the index of the site */
	int64_t total_gain;
};

/* The period of the tables in struct hl_growth. It is long, so that a slow leak is still a whole number. */
enum { HL_GROWTH_PERIOD_S = 1000 };

/* In the order in which they are reported. */
enum hl_trend_kind {
	HL_TREND_GROWING,
	HL_TREND_FREED,   /* it kept growing until the process freed it on its way out */
	HL_TREND_UNCLEAR, /* it rose lately, but too seldom, too briefly or too unevenly to tell */
	HL_TREND_LEVELLED,
	HL_TREND_NONE,
};

struct hl_growth {
	bool is_known; /* it was looked for. If not, all else is zero */
	uint64_t from_ns, to_ns;
	size_t points;        /* too few tell nothing */
	uint64_t rest_ns;     /* when the heap came to rest, if that was long before to_ns; else 0 */
	bool may_have_rested; /* to_ns is only when the process was last seen: it was killed, or is on another
	                         host */
	double unseen_bytes_per_s; /* 0 unless much memory is unseen, and RSS beyond the heap keeps growing */
	/* The only cost of these sites is their live bytes at the end of the window. */
	struct hl_growth_table tables[HL_TREND_NONE][HL_SPACE_COUNT];
};

void hl_growth_table_add(struct hl_growth_table *table, uint32_t node, const struct hl_costs *costs,
                         int64_t gain);
void hl_growth_table_free(struct hl_growth_table *table);
void hl_growth_free(struct hl_growth *growth);

/* The gain of all spaces together. */
static inline int64_t hl_growth_gain(const struct hl_growth *growth, enum hl_trend_kind kind)
{
	int64_t gain = 0;

	for (int space = 0; space < HL_SPACE_COUNT; space++)
		gain = hl_sum(gain, growth->tables[kind][space].total_gain);
	return gain;
}

/* A gain for people, in bytes per second. */
static inline struct hl_figure hl_growth_rate(int64_t gain)
{
	return hl_size_rate((double)gain / HL_GROWTH_PERIOD_S);
}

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
