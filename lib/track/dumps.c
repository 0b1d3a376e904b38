#include "track/dumps.h"

#include "base/clock.h"
#include "base/usage.h"
#include "store/profile_file.h"
#include "track/moments.h"
#include "track/peak.h"
#include "track/timeline.h"

static struct hl_table table;

void hl_dumps_reset(void)
{
	table = HL_TABLE(HL_CHUNK_DUMPS, struct hl_dump_entry);
}

/* Holds all three locks. */
static uint32_t store(const char *reason, const char *label, const struct hl_usage *usage)
{
	static char cut_label[256];
	struct hl_counts counts = hl_threads_sum();
	int64_t heap = HL_MAX(counts.live, 0);
	struct hl_dump_entry entry = {
		.time_ns = hl_moments_take_lasting(hl_clock_ns()),
		.heap_bytes = (uint64_t)heap,
		.peak_bytes = (uint64_t)HL_MAX(heap, HL_LOAD(hl_peak.bytes)),
		.allocs = counts.allocs,
		.frees = counts.frees,
		.rss_bytes = usage->rss_bytes,
		.virtual_bytes = usage->virtual_bytes,
	};
	uint32_t number = 0;

	if (!entry.time_ns)
		return 0;
	/* The end of a process that is killed now is not the dump. */
	hl_header->elapsed_ns = HL_MAX(hl_header->elapsed_ns, entry.time_ns + 1);
	hl_note_usage(usage);
	entry.reason = hl_strings_add(reason);
	entry.label = label && *label ? hl_strings_add(hl_abridge(label, cut_label, sizeof cut_label)) : 0;
	if (entry.reason)
		hl_table_add(&table, &entry, 1, &number);
	return number;
}

bool hl_dumps_exist(void)
{
	return HL_LOAD(table.count) != 0;
}

uint32_t hl_dumps_add(const char *reason, const char *label, void (*visit)(void))
{
	struct hl_usage usage = hl_usage_read();
	uint32_t number = 0;

	if (!hl_peak_freeze())
		return 0;
	if (hl_timeline_lock()) {
		if (hl_lock(&hl_storage_lock)) {
			number = store(reason, label, &usage);
			if (number && visit)
				visit();
			hl_unlock(&hl_storage_lock);
		}
		hl_timeline_unlock();
	}
	hl_peak_thaw();
	if (number && hl_profile_needs_saving() && hl_lock(&hl_storage_lock)) {
		hl_storage_save();
		hl_unlock(&hl_storage_lock);
	}
	return number;
}
