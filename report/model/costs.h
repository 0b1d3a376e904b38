/* costs.h: what a call stack costs. A cost is a row of hl_cost_rows, and code that is not about one cost in
 * particular loops over the rows. */
#ifndef HL_MODEL_COSTS_H
#define HL_MODEL_COSTS_H

#include "report/util/figures.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of the JSON. "Held" is at the time that is looked at, which is the peak unless the user chose
 * a moment. "Live" is at the end of the run, or of its part up to that moment. The costs "at RSS"
 * are of the highest sample of RSS, which is one instant for all spaces of a process. */
enum hl_cost {
	HL_COST_ALLOCS,
	HL_COST_ALLOCATED_BYTES,
	HL_COST_REQUESTED_BYTES,
	HL_COST_TEMPORARY,
	HL_COST_HELD_BYTES,
	HL_COST_HELD_BLOCKS,
	HL_COST_LIVE_BLOCKS,
	HL_COST_LIVE_BYTES,
	HL_COST_RESIDENT_BYTES, /* the part of HL_COST_AT_RSS_BYTES that was in memory */
	HL_COST_AT_RSS_BYTES,   /* live when RSS was highest */
	HL_COST_COUNT,
};

#define HL_COST_BIT(cost) (1U << (cost))
#define HL_COSTS_AT_RSS (HL_COST_BIT(HL_COST_RESIDENT_BYTES) | HL_COST_BIT(HL_COST_AT_RSS_BYTES))

extern const struct hl_cost_row {
	const char *key;  /* in the JSON and in the page's data */
	const char *noun; /* what it counts, in the singular; NULL for bytes */
	enum hl_cost_kind {
		HL_KIND_COUNTER, /* it only ever rises */
		HL_KIND_HELD,
		HL_KIND_LIVE,
		HL_KIND_AT_RSS
	} kind;
	const char *word;         /* for --flamegraph-cost-type. Costs without one cannot be ranked by */
	const char *column;       /* a short heading. The page has no column for costs without one */
	const char *title;        /* NULL where it depends on the view: see hl_view_title_of */
	size_t offset_in_cell;    /* of a counter, in struct hl_cell */
	const char *period_title; /* for a part of the run in the page, if `title` does not suit that */
} hl_cost_rows[HL_COST_COUNT];

/* Within +-INT64_MAX. Negative only in a difference, or where frees could not be charged to their stack. */
struct hl_costs {
	int64_t of[HL_COST_COUNT];
};

void hl_costs_add(struct hl_costs *sum, const struct hl_costs *costs);
void hl_costs_subtract(struct hl_costs *difference, const struct hl_costs *costs);
void hl_costs_negate(struct hl_costs *costs);
bool hl_costs_are_zero(const struct hl_costs *costs);
/* `bits` has HL_COST_BIT of each cost that becomes 0. */
void hl_costs_clear(struct hl_costs *costs, uint32_t bits);

/* Whether a row of these costs deserves a mark, because much of what it holds was not resident. Not for a
 * difference. The page has the same rule. */
bool hl_costs_are_mostly_untouched(const struct hl_costs *costs);

static inline bool hl_cost_is_bytes(enum hl_cost cost)
{
	return !hl_cost_rows[cost].noun;
}

/* A size or a count for people, as suits the cost. */
struct hl_figure hl_cost_figure(enum hl_cost cost, int64_t value, bool is_signed);

/* The range of a figure that is not known exactly. */
struct hl_bounds {
	int64_t low, high;
};

/* A stack with its costs. */
struct hl_site {
	uint32_t node;
	uint32_t scope; /* see profile/threading.h; 0 in a site that is a sum over threads and tags */
	struct hl_costs costs;
};

/* Changes a site's node or costs. A site that is left without costs is dropped. */
typedef void hl_site_changer(void *context, struct hl_site *site);

#endif
