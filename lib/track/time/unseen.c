#include "track/time/unseen.h"

#include "base/clock.h"
#include "base/proc/smaps.h"
#include "store/chunks.h"
#include "track/peak.h"

enum { MIB = 1 << 20, LEAST_REST = 2 * MIB, RSS_PER_ERROR = 64, TIME_PER_WORK = 400 };

static struct unseen {
	struct hl_lock lock;
	struct hl_rss_parts before;          /* at the previous reading */
	uint64_t rest_surveyed, rest_unseen; /* `rest` when smaps was last read, and its unseen part */
	uint64_t next_survey_ns;
	uint64_t most, peak_rss, hwm;
} state;

/* The most that the allocator can plausibly hold. A forked child has its parent's free space, so this is not
 * reset. */
static uint64_t allocator_allowance;

void hl_unseen_reset(void)
{
	/* A forked child has its parent's stacks and globals, and need not read smaps again. */
	state = (struct unseen){ .rest_surveyed = state.rest_surveyed, .rest_unseen = state.rest_unseen };
}

static uint64_t minus(uint64_t bytes, uint64_t part)
{
	return bytes - HL_MIN(bytes, part);
}

/* Each thread may have an arena that once held the whole peak. What the allocator holds beyond that cannot be
 * freed blocks: it was allocated without a hook, as by mallocx or by a library loaded with RTLD_DEEPBIND. */
static uint64_t excess_of_allocator(uint64_t bytes, uint64_t peak)
{
	uint64_t arenas = HL_LOAD(hl_threads.count) + 1;

	allocator_allowance = HL_MAX(allocator_allowance, (peak + 2 * (uint64_t)MIB) * arenas);
	return minus(bytes, allocator_allowance);
}

/* Reads smaps only if `rest` has changed by more than the error of the counts. */
static uint64_t unseen_of_rest(uint64_t rest, uint64_t error, bool is_final)
{
	uint64_t change = HL_MAX(rest, state.rest_surveyed) - HL_MIN(rest, state.rest_surveyed), work_ns;

	if (rest <= LEAST_REST + error) {
		state.rest_surveyed = state.rest_unseen = 0;
	} else if (change > MIB / 2 + error &&
	           (is_final || change > state.rest_surveyed || hl_clock_ns() >= state.next_survey_ns)) {
		int64_t explained = hl_smaps_stacks_and_globals(&work_ns);
		if (explained < 0)
			hl_note_flag(HL_FLAG_UNSEEN_ESTIMATED);
		state.rest_unseen = minus(rest, (uint64_t)HL_MAX(explained, 0) + error);
		state.rest_surveyed = rest;
		state.next_survey_ns = hl_clock_ns() + work_ns * TIME_PER_WORK;
	}
	return HL_MIN(state.rest_unseen, rest);
}

static uint64_t peak_with_overhead(void)
{
	return hl_heap_with_overhead((uint64_t)HL_LOAD(hl_peak.bytes),
	                             hl_trusted.inherited_blocks + hl_threads_sum().allocs);
}

/* RSS reached `hwm` between two readings. What neither reading nor the peak heap explains may have been
 * unseen memory, as far as the program had mappings to hold it. Beyond those, the allocator's free space is
 * the likelier cause. */
static uint64_t unseen_at_spike(uint64_t hwm, const struct hl_rss_parts *now)
{
	const struct hl_rss_parts *before = &state.before;
	uint64_t left =
		minus(hwm, HL_MAX(before->own, now->own) + HL_MAX(before->shared, now->shared) +
	                           HL_MAX(before->rest, now->rest) + hwm / RSS_PER_ERROR + LEAST_REST);
	uint64_t heap = HL_MAX(HL_MAX(before->allocator, now->allocator), peak_with_overhead());
	bool knows_mappings = HL_LOAD(hl_header->flags) & HL_FLAG_MAPPINGS;
	uint64_t room = knows_mappings ? hl_header->mapped_peak_bytes + state.rest_unseen : UINT64_MAX;

	return HL_MAX(HL_MIN(minus(left, heap), room), minus(left, allocator_allowance));
}

static uint32_t in_kib(uint64_t bytes)
{
	return (uint32_t)HL_MIN((bytes + 1023) / 1024, UINT32_MAX);
}

void hl_unseen_note(const struct hl_usage *usage, struct hl_rss_parts parts, bool is_final)
{
	uint64_t rss = (uint64_t)usage->rss_bytes, hwm = (uint64_t)HL_MAX(usage->hwm_bytes, usage->rss_bytes);
	uint64_t peak = (uint64_t)HL_LOAD(hl_peak.bytes), error = rss / RSS_PER_ERROR;

	if (!(is_final ? hl_lock(&state.lock) : hl_try_lock(&state.lock)))
		return;
	uint64_t excess = excess_of_allocator(parts.allocator, peak);
	uint64_t in_rest = unseen_of_rest(parts.rest, error, is_final);
	uint64_t now = parts.mapped + excess + in_rest;

	parts.allocator -= excess;
	parts.rest -= in_rest;
	state.most = HL_MAX(state.most, now);
	state.peak_rss = HL_MAX(state.peak_rss, rss - parts.own);
	if (hwm > state.hwm) {
		uint64_t at_spike = unseen_at_spike(hwm, &parts);
		bool is_near = hwm - rss <= hwm / 16 || !state.hwm;
		if (at_spike > state.most) {
			state.most = at_spike;
			hl_note_flag(HL_FLAG_UNSEEN_ESTIMATED);
		}
		state.peak_rss = HL_MAX(state.peak_rss, hwm - (is_near ? parts.own : state.before.own));
		state.hwm = hwm;
	}
	state.before = parts;
	hl_header->rss_check = (struct hl_rss_check){ .hwm_kib = in_kib(state.hwm),
		                                      .peak_rss_kib = in_kib(state.peak_rss),
		                                      .most_unseen_kib = in_kib(state.most),
		                                      .last_unseen_kib = in_kib(now) };
	hl_unlock(&state.lock);
}

void hl_unseen_note_without_regions(const struct hl_usage *usage, bool is_final)
{
	if (usage->rss_bytes < 0 || usage->file_bytes < 0 || usage->shared_bytes < 0)
		return;
	uint64_t rss = (uint64_t)usage->rss_bytes;
	struct hl_rss_parts parts = { .shared = HL_MIN((uint64_t)(usage->file_bytes + usage->shared_bytes),
		                                       rss) };

	parts.allocator = HL_MIN(rss - parts.shared, peak_with_overhead());
	parts.rest = rss - parts.shared - parts.allocator;
	hl_unseen_note(usage, parts, is_final);
}
