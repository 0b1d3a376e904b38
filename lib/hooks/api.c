/* The functions of heapline.h, except those for tags. */
#define HEAPLINE_BUILDING
#include "heapline.h"

#include "control/finish.h"
#include "dump/dumper.h"
#include "hooks/call.h"
#include "track/totals.h"

HL_EXPORT int heapline_get_stats(struct heapline_stats *stats)
{
	struct hl_record record;

	if (!stats || hl_start() == HL_MODE_OFF)
		return 0;
	hl_totals_count(&record);
	*stats = (struct heapline_stats){ record.allocs, record.frees, (int64_t)record.live_bytes,
		                          (int64_t)record.peak_bytes };
	return 1;
}

HL_EXPORT void heapline_enable(void)
{
	hl_start();
	hl_tls.is_switched = !HL_SETTING(FILTER_ENABLED);
}

HL_EXPORT void heapline_disable(void)
{
	hl_start();
	hl_paths_add_feature(HL_FEATURE_DISABLING);
	hl_tls.is_switched = HL_SETTING(FILTER_ENABLED);
}

HL_EXPORT int heapline_dump(const char *label)
{
	hl_dumper_init(
		hl_is_recording_here); /* a library's constructor may call this before heapline's runs */
	return (int)hl_dumper_request(0, label);
}
