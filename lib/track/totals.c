#include "track/totals.h"

#include "base/clock.h"
#include "base/proc/usage.h"
#include "base/settings.h"
#include "store/destination.h"
#include "store/profile_file.h"
#include "store/record_file.h"
#include "track/peak.h"
#include "track/time/unseen.h"

enum { FIRST_INTERIM_PEAK = 16 << 20, PEAK_PER_INTERIM = 64 };

void hl_totals_count(struct hl_record *record)
{
	struct hl_counts counts = hl_threads_sum();

	/* Without a profile, a block from before the library was loaded is subtracted but was never added. */
	record->live_bytes = (uint64_t)HL_MAX(counts.live, 0);
	record->peak_bytes = HL_MAX((uint64_t)HL_LOAD(hl_peak.bytes), record->live_bytes);
	record->allocs = counts.allocs;
	record->frees = counts.frees;
}

void hl_totals_read_usage(bool is_final)
{
	struct hl_usage usage =
		hl_destination.kind != HL_DESTINATION_NONE ? hl_usage_read() : HL_USAGE_UNKNOWN;

	hl_note_usage(&usage);
	if (!hl_profile_exists())
		hl_unseen_note_without_regions(&usage, is_final);
}

struct hl_record hl_totals_record(bool complete)
{
	struct hl_record record = hl_identity_record(&hl_destination.self);

	hl_totals_count(&record);
	record.peak_time_ns = hl_trusted.peak_time_ns;
	hl_header->elapsed_ns = record.elapsed_ns = hl_clock_ns();
	record.vmhwm_bytes = hl_trusted.vmhwm_bytes;
	record.vmrss_bytes = hl_trusted.vmrss_bytes;
	record.complete = complete;
	return record;
}

void hl_totals_write_interim_record(void)
{
	hl_totals_read_usage(false);
	struct hl_record record = hl_totals_record(false);
	hl_record_file_write(&record);
}

static bool writes_interim_records(void)
{
	return hl_destination.kind >= HL_DESTINATION_NAMED && HL_SETTING(OUTPUT_SNAPSHOT);
}

/* This runs before the allocation returns, so a block that is about to get the process killed is in the
 * files. Returns the peak at which to run again. */
static int64_t on_growth(int64_t peak_bytes)
{
	bool is_profile_behind = !hl_profile_save_for_growth((uint64_t)peak_bytes);

	if ((peak_bytes >= FIRST_INTERIM_PEAK || is_profile_behind) && writes_interim_records())
		hl_totals_write_interim_record();

	int64_t next = peak_bytes + HL_MAX(peak_bytes, FIRST_INTERIM_PEAK) / PEAK_PER_INTERIM;
	return peak_bytes < FIRST_INTERIM_PEAK ? HL_MIN(next, FIRST_INTERIM_PEAK) : next;
}

void hl_totals_reset(void)
{
	hl_unseen_reset();
	hl_peak_reset(hl_profile_exists(), on_growth,
	              hl_profile_needs_saving()  ? 0
	              : writes_interim_records() ? FIRST_INTERIM_PEAK
	                                         : INT64_MAX);
}
