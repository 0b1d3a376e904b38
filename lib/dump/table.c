#include "dump/table.h"

#include "base/clock.h"
#include "base/proc/usage.h"
#include "store/profile_file.h"
#include "store/storage_save.h"
#include "track/peak.h"
#include "track/time/moments.h"
#include "track/time/timeline.h"

#include <string.h>

static uint32_t last_number;

void hl_dumps_reset(void)
{
	last_number = 0;
}

static void copy_text(char *copy, size_t size, const char *text)
{
	const char *fitting = hl_abridge(text, copy, size);

	memmove(copy, fitting, strlen(fitting) + 1);
}

/* The cells are frozen, and hl_timeline_lock and hl_storage_lock are held. */
static uint32_t store(const char *reason, const char *label, const struct hl_usage *usage)
{
	static struct hl_dump_slot dump;
	struct hl_counts counts = hl_threads_sum();
	int64_t heap = HL_MAX(counts.live, 0);

	dump = (struct hl_dump_slot){
		.entry = { .heap_bytes = (uint64_t)heap,
		           .peak_bytes = (uint64_t)HL_MAX(heap, HL_LOAD(hl_peak.bytes)),
		           .allocs = counts.allocs,
		           .frees = counts.frees,
		           .rss_bytes = usage->rss_bytes,
		           .virtual_bytes = usage->virtual_bytes },
		.number = last_number + 1,
	};
	copy_text(dump.reason, sizeof dump.reason, reason);
	copy_text(dump.label, sizeof dump.label, label ? label : "");
	uint64_t time_ns = hl_moments_take_dump(&dump, hl_clock_ns());
	if (!time_ns)
		return 0;
	/* If the process is killed now, its end must come after the dump. */
	hl_header->elapsed_ns = HL_MAX(hl_header->elapsed_ns, time_ns + 1);
	hl_note_usage(usage);
	HL_STORE(last_number, dump.number);
	return dump.number;
}

bool hl_dumps_exist(void)
{
	return HL_LOAD(last_number) != 0;
}

uint32_t hl_dumps_add(const char *reason, const char *label, void (*visit)(void))
{
	struct hl_usage usage = hl_usage_read();
	uint32_t number = 0;

	if (!hl_peak_freeze())
		return 0;
	if (hl_lock(&hl_timeline_lock)) {
		if (hl_lock(&hl_storage_lock)) {
			number = store(reason, label, &usage);
			if (number && visit)
				visit();
			hl_unlock(&hl_storage_lock);
		}
		hl_unlock(&hl_timeline_lock);
	}
	hl_peak_thaw();
	if (number && hl_profile_needs_saving() && hl_lock(&hl_storage_lock)) {
		hl_storage_save();
		hl_unlock(&hl_storage_lock);
	}
	return number;
}
