/* event_sums.h: adds up a log of allocations and frees, much as the library adds up the calls themselves.
 *
 * An event costs a few additions: each new peak has a new epoch, and a site with an old epoch saves its live
 * figures before it changes. Memory follows the number of sites, since points and moments are thinned out. */
#ifndef HL_FORMATS_HEAPTRACK_EVENT_SUMS_H
#define HL_FORMATS_HEAPTRACK_EVENT_SUMS_H

#include "common/format/profile.h"
#include "report/model/profile/history.h"

struct hl_event_sums_counts {
	int64_t allocs, allocated_bytes, temporary, live_bytes, live_blocks;
};

struct hl_event_sums_site {
	struct hl_event_sums_counts now;
	int64_t peak_bytes, peak_blocks; /* what was live at the peak, if `epoch` is the current one */
	uint64_t epoch;                  /* if it is older, the site has not changed since the peak */
	bool has_changed;                /* since the last moment */
};

struct hl_event_sums_state {
	uint32_t site;
	struct hl_event_sums_counts counts;
};

/* The counts, at this moment, of the sites that changed since the previous one. Sorted by site. */
struct hl_event_sums_moment {
	uint64_t time_ns, since_ns;
	HL_ARRAY(struct hl_event_sums_state) states;
};

/* All zero is empty. Site N is sites.items[N - 1]. */
struct hl_event_sums {
	HL_ARRAY(struct hl_event_sums_site) sites;
	HL_ARRAY(uint32_t) changed;
	int64_t live_bytes, peak_bytes, highest_since_point;
	uint64_t allocs, frees, epoch;

	uint64_t time_ns, peak_time_ns, quiet_since_ns;
	uint64_t events_at_tick, epoch_at_tick;
	int64_t rss_bytes, peak_rss_bytes, rss_since_point; /* 0 if unknown */
	HL_ARRAY(struct hl_point) points;
	uint64_t point_interval_ns;
	HL_ARRAY(struct hl_event_sums_moment) moments;
	size_t state_count;
};

void hl_event_sums_free(struct hl_event_sums *sums);
uint32_t hl_event_sums_add_site(struct hl_event_sums *sums);
void hl_event_sums_note_change(struct hl_event_sums *sums, uint32_t site);

/* Returns the site's counts, ready to be changed. */
static inline struct hl_event_sums_counts *hl_event_sums_open_site(struct hl_event_sums *sums, uint32_t id)
{
	struct hl_event_sums_site *site = &sums->sites.items[id - 1];

	if (site->epoch != sums->epoch) {
		site->epoch = sums->epoch;
		site->peak_bytes = site->now.live_bytes;
		site->peak_blocks = site->now.live_blocks;
	}
	if (!site->has_changed)
		hl_event_sums_note_change(sums, id);
	return &site->now;
}

/* The caller checks that all sizes add up to at most INT64_MAX, and that only live blocks are freed. */
static inline void hl_event_sums_allocate(struct hl_event_sums *sums, uint32_t site, int64_t size)
{
	struct hl_event_sums_counts *counts = hl_event_sums_open_site(sums, site);

	counts->allocs++;
	counts->allocated_bytes += size;
	counts->live_bytes += size;
	counts->live_blocks++;
	sums->allocs++;
	sums->live_bytes += size;
	if (sums->live_bytes > sums->highest_since_point)
		sums->highest_since_point = sums->live_bytes;
	if (sums->live_bytes > sums->peak_bytes) {
		sums->peak_bytes = sums->live_bytes;
		sums->epoch++;
	}
}

static inline void hl_event_sums_release(struct hl_event_sums *sums, uint32_t site, int64_t size,
                                         bool is_temporary)
{
	struct hl_event_sums_counts *counts = hl_event_sums_open_site(sums, site);

	counts->temporary += is_temporary;
	counts->live_bytes -= size;
	counts->live_blocks--;
	sums->frees++;
	sums->live_bytes -= size;
}

/* Gives this time to the events since the last tick. A time that does not advance is ignored. */
void hl_event_sums_tick(struct hl_event_sums *sums, uint64_t time_ns);
void hl_event_sums_sample_rss(struct hl_event_sums *sums, int64_t bytes);
/* The last tick, whose time must be above all others. */
void hl_event_sums_finish(struct hl_event_sums *sums, uint64_t time_ns);

struct hl_costs hl_event_sums_costs(const struct hl_event_sums *sums, uint32_t site);
/* `nodes` has the stack of each site, by its id. */
struct hl_history hl_event_sums_history(const struct hl_event_sums *sums, const uint32_t *nodes);

#endif
