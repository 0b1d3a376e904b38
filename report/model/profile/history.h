/* history.h: the costs of each site at some moments of the run. All zero is an empty history. */
#ifndef HL_MODEL_PROFILE_HISTORY_H
#define HL_MODEL_PROFILE_HISTORY_H

#include "report/model/costs.h"
#include "report/util/memory.h"

/* What a site's costs changed by since the moment before. Its held costs are 0. */
struct hl_change {
	struct hl_site site;
	uint8_t space;  /* enum hl_space */
	uint8_t domain; /* enum hl_domain, or HL_DOMAIN_COUNT if that is not known */
};

struct hl_moment {
	uint64_t time_ns;
	uint64_t since_ns;     /* the heap changed little from then to time_ns */
	size_t change_end;     /* its changes start where those of the moment before end */
	struct hl_costs exact; /* of a sampled profile: the true totals at time_ns */
};

struct hl_history {
	HL_ARRAY(struct hl_moment) moments; /* by time */
	HL_ARRAY(struct hl_change) changes;
	uint64_t quiet_since_ns; /* the heap changed little from then to the end */
	bool is_cut;             /* the last moments could not be read */
};

static inline void hl_history_free(struct hl_history *history)
{
	free(history->moments.items);
	free(history->changes.items);
	*history = (struct hl_history){ 0 };
}

#endif
