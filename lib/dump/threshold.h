/* threshold.h: when a figure that goes up and down is worth a dump.
 *
 * A threshold fires when the figure reaches the limit, and is armed again once the figure has fallen by an
 * eighth of the limit. After the first few dumps there is a pause between two, so that a figure that swings
 * makes no flood. */
#ifndef HL_DUMP_THRESHOLD_H
#define HL_DUMP_THRESHOLD_H

#include <stdbool.h>
#include <stdint.h>

struct hl_threshold {
	int64_t limit; /* 0 if there is none */
	bool is_above; /* it has fired, and is not armed again yet */
	uint32_t dumps;
	uint64_t paused_until_ns;
};

/* Below this, the threshold is armed again. */
static inline int64_t hl_threshold_rearm_level(const struct hl_threshold *threshold)
{
	return threshold->limit - threshold->limit / 8;
}

/* Whether to dump now. A negative figure is unknown. */
static inline bool hl_threshold_fires(struct hl_threshold *threshold, int64_t figure, uint64_t now_ns)
{
	const uint32_t without_pause = 8;
	const uint64_t pause_ns = 10000000000;

	if (figure >= 0 && figure < hl_threshold_rearm_level(threshold))
		threshold->is_above = false;
	if (!threshold->limit || figure < threshold->limit || threshold->is_above ||
	    now_ns < threshold->paused_until_ns)
		return false;
	threshold->is_above = true;
	if (++threshold->dumps >= without_pause)
		__atomic_store_n(&threshold->paused_until_ns, now_ns + pause_ns, __ATOMIC_RELAXED);
	return true;
}

#endif
